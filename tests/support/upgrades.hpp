// An app before and after each of the upgrades that take several writes, and what must hold throughout.
#pragma once

#include "support/documents.hpp"

namespace davit::test {

// The StatefulSet db, with two pods unless `spec` says otherwise, and the claim template data.
struct Database {
  std::string size = "1Gi";
  std::string image = "db:1";
  std::string metadata;  // Of the claim template, each field after a comma.
  std::string spec = "replicas: 2";
  std::string storage_class = "growing";

  [[nodiscard]] std::string yaml() const;
};

std::string storage_class(const std::string& name, bool allows_expansion);

// The Deployment web, which may be replaced, and its Service.
struct Website {
  std::string labels = "app: web";  // Of its pods, and so the Service's selector.
  std::string selector;             // If it is not all of those.
  std::string image = "web:1";
  std::string spec = "replicas: 2";
  std::string pod;
  bool may_be_replaced = true;

  [[nodiscard]] std::string yaml() const;
};

struct UpgradeScenario : Scenario {
  // "name=uid" of each, sorted.
  [[nodiscard]] std::string uids(const std::string& kinds) const;
  // One field of each, joined by spaces.
  [[nodiscard]] std::string each(const std::string& kind, const std::string& path) const;
  [[nodiscard]] bool has_stored_copy() const { return contains(names("secrets"), "davit-copy"); }
  // Returns once the pod shows this, be it as the reason of a container's wait or of a condition.
  void await_pod(const std::string& name, const std::string& reason) const;

  // A moment in the cluster's history.
  [[nodiscard]] std::string moment() const;
  // Replays every change to pods and Services since then, in the order in which the server stored them.
  [[nodiscard]] Evidence always_served_since(const std::string& since) const;
};

// The resources of this CRD cannot be read unless they are stored in one of its versions.
std::string gadgets(const std::string& kind, const Words& versions, const std::string& last_fields = "size, colour");

}  // namespace davit::test
