// A set of objects, indexed for the ordering rules.
#pragma once

#include "graph/resolve.hpp"
#include "kinds/accounts.hpp"
#include "rbac/index.hpp"

namespace davit::order {

using graph::Cause;
using graph::Need;
using graph::Node;
using graph::Nodes;
using graph::Strength;
using Rules = std::vector<graph::Rule>;

// Objects are named by their position. The objects and the discovery must outlive the set.
class ObjectSet {
 public:
  ObjectSet(const Objects& objects, const Discovery& discovery);

  [[nodiscard]] std::size_t size() const { return objects_.size(); }
  [[nodiscard]] const Object& operator[](graph::Node node) const { return objects_[node]; }
  [[nodiscard]] const rbac::Index& rbac() const { return rbac_; }
  [[nodiscard]] const ApiResource* resource(const GroupKind& kind) const { return discovery_.preferred(kind); }

  // One node, or none.
  [[nodiscard]] Nodes find(const ObjectId& id) const;

  template <class Test>
  [[nodiscard]] Nodes where(const Test& test) const {
    Nodes nodes;
    for (graph::Node node = 0; node < size(); ++node)
      if (test(objects_[node])) nodes.push_back(node);
    return nodes;
  }

  [[nodiscard]] const Nodes& workloads() const { return workloads_; }
  [[nodiscard]] const std::map<GroupKind, Nodes>& custom_kinds() const { return custom_kinds_; }
  // The CRD of a kind.
  [[nodiscard]] Nodes definition(const GroupKind& kind) const;
  // The workloads behind a Service.
  [[nodiscard]] Nodes backends(const ObjectId& service) const;
  // The workloads whose rights would let them finalize resources of a kind, or do what else `may` asks.
  using RightsTest = bool (*)(const rbac::Rights&, std::string_view group, std::string_view plural);
  [[nodiscard]] Nodes controllers(const GroupKind& kind, RightsTest may = rbac::may_finalize) const;
  struct Identity {
    Nodes objects;     // The subject's account and token Secrets, its bindings, and their roles.
    Nodes namespaces;  // Of the bindings.
    rbac::Rights rights;
  };
  [[nodiscard]] const Identity& identity_of(const rbac::Subject& subject) const;

  // The accounts that an object names. One without a namespace stands for each of that name in the set.
  [[nodiscard]] std::vector<kinds::AccountUse> accounts(const Object& object) const;

 private:
  const Objects& objects_;
  const Discovery& discovery_;
  rbac::Index rbac_;
  std::map<ObjectId, graph::Node> positions_;
  std::map<GroupKind, Nodes> custom_kinds_;
  Nodes workloads_;
  mutable std::map<rbac::Subject, Identity> identities_;  // As they are asked for.
};

}  // namespace davit::order
