#include "order/object_set.hpp"

#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/names.hpp"
#include "kinds/workloads.hpp"

namespace davit::order {

ObjectSet::ObjectSet(const Objects& objects, const Discovery& discovery)
    : objects_(objects), discovery_(discovery), rbac_(objects) {
  for (graph::Node node = 0; node < objects.size(); ++node) {
    const ObjectId& id = objects[node].id();
    positions_.emplace(id, node);
    if (kinds::is_custom(id)) custom_kinds_[id.group_kind()].push_back(node);
    if (kinds::is_workload(id)) workloads_.push_back(node);
  }
}

Nodes ObjectSet::find(const ObjectId& id) const {
  const auto found = positions_.find(id);
  return found == positions_.end() ? Nodes{} : Nodes{found->second};
}

Nodes ObjectSet::definition(const GroupKind& kind) const {
  const ApiResource* defined = resource(kind);
  return defined == nullptr ? Nodes{} : find(kinds::definition_id(*defined));
}

Nodes ObjectSet::backends(const ObjectId& service) const {
  Nodes found;
  for (const graph::Node frontend : find(service)) {
    for (const graph::Node workload : workloads_) {
      if (kinds::serves(objects_[workload], objects_[frontend])) found.push_back(workload);
    }
  }
  return found;
}

Nodes ObjectSet::controllers(const GroupKind& kind, RightsTest may) const {
  Nodes found;
  const ApiResource* controlled = resource(kind);
  if (controlled == nullptr) return found;
  std::map<rbac::Subject, bool> known;
  const auto is_entitled = [&](const rbac::Subject& subject) {
    const auto [entry, is_new] = known.try_emplace(subject);
    if (is_new) entry->second = may(identity_of(subject).rights, kind.group, controlled->plural);
    return entry->second;
  };
  for (const graph::Node workload : workloads_) {
    const ObjectId account = kinds::pod_account(objects_[workload]);
    if (std::ranges::any_of(rbac::principal_of(account).subjects(), is_entitled)) found.push_back(workload);
  }
  return found;
}

const ObjectSet::Identity& ObjectSet::identity_of(const rbac::Subject& subject) const {
  const auto [entry, is_new] = identities_.try_emplace(subject);
  if (!is_new) return entry->second;
  const rbac::Principal alone = rbac::alone(subject);
  std::set<graph::Node> namespaces;
  for (const graph::Node binding : rbac_.bindings_of(alone)) {
    for (const graph::Node place : find(kinds::namespace_id(objects_[binding].id().ns))) namespaces.insert(place);
  }
  return entry->second = {rbac_.identity_of(alone), {namespaces.begin(), namespaces.end()}, rbac_.rights_of(alone)};
}

std::vector<kinds::AccountUse> ObjectSet::accounts(const Object& object) const {
  std::vector<kinds::AccountUse> uses;
  for (const kinds::AccountUse& use : kinds::accounts_named_by(object)) {
    if (!use.account.ns.empty()) {
      uses.push_back(use);
      continue;
    }
    for (auto it = positions_.lower_bound(make_id(kinds::service_account, "", ""));
         it != positions_.end() && it->first.is(kinds::service_account); ++it) {
      if (it->first.name == use.account.name) uses.push_back({it->first, use.field});
    }
  }
  return uses;
}

}  // namespace davit::order
