// Which kinds a cluster serves, and under which paths.
#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "object/id.hpp"

namespace davit {

struct ApiResource {
  std::string group;
  std::string version;
  std::string kind;
  std::string plural;
  bool namespaced = true;
  bool stored = true;       // Its objects can be listed and deleted, unlike a review or a metric.
  bool has_status = false;  // As a subresource.

  [[nodiscard]] std::string api_version() const { return group.empty() ? version : group + "/" + version; }
};

class Discovery {
 public:
  // The first version added of a kind is its preferred one.
  void add(ApiResource resource);
  // Notes a group that the cluster lists but whose server does not answer. Its objects may well exist.
  void add_unavailable(std::string group) { unavailable_.insert(std::move(group)); }

  [[nodiscard]] const ApiResource* find(const GroupKind& kind, std::string_view version) const;
  [[nodiscard]] const ApiResource* preferred(const GroupKind& kind) const;
  [[nodiscard]] const ApiResource* preferred(KindName kind) const;
  [[nodiscard]] std::vector<ApiResource> all_preferred() const;
  // The kinds that a word may mean, as kubectl takes it: a kind, a plural or a short name, perhaps with its group.
  [[nodiscard]] std::vector<ApiResource> named(std::string_view word) const;
  void add_short_name(std::string name, GroupKind kind) { short_names_.emplace(std::move(name), std::move(kind)); }

  // Each group and version, and each kind in them, as "apps/v1" and "apps/v1/Deployment".
  [[nodiscard]] std::set<std::string> api_versions() const;
  [[nodiscard]] const std::set<std::string>& unavailable() const { return unavailable_; }

  std::string server_version;  // Such as "1.34"; empty without a cluster.
  std::string git_version;     // Such as "v1.34.3-eks-1".

 private:
  std::map<GroupKind, std::vector<ApiResource>> kinds_;
  std::set<std::string> unavailable_;
  std::set<std::pair<std::string, GroupKind>> short_names_;
};

}  // namespace davit
