// Finds the deletes that someone's rights come from, also through bindings that are not the app's.
#pragma once

#include "graph/dag.hpp"
#include "plan/planned_object.hpp"
#include "rbac/index.hpp"

namespace davit::plan {

class IdentityLosses {
 public:
  // `planned` are the candidates of a draft or the steps of a plan.
  IdentityLosses(const auto& planned, const Inventory& inventory, const Objects& related)
      : index_(with_bindings(objects_of(planned), inventory, related)) {
    for (const auto& each : planned) deleted_.push_back(each.deletes());
  }

  [[nodiscard]] const graph::Nodes& of(const rbac::Principal& principal) const {
    const auto [entry, is_new] = known_.try_emplace(principal.subjects());
    if (!is_new) return entry->second;
    // Otherwise no app that has a binding to everyone could ever be deleted.
    graph::Nodes& nodes = entry->second = index_.identity_of(principal.without_universal_groups());
    std::erase_if(nodes, [&](graph::Node node) { return node >= deleted_.size() || !deleted_[node]; });
    return nodes;
  }

 private:
  static Objects with_bindings(Objects objects, const Inventory& inventory, const Objects& related) {
    for (const Object& each : related) {
      if (kinds::is_binding(each.id()) && !inventory.contains(each.id())) objects.push_back(each);
    }
    return objects;
  }

  rbac::Index index_;
  std::vector<bool> deleted_;
  mutable std::map<std::vector<rbac::Subject>, graph::Nodes> known_;
};

}  // namespace davit::plan
