#include "plan/guard.hpp"

#include "kinds/builtin.hpp"
#include "kinds/guard_policy.hpp"
#include "kinds/names.hpp"
#include "order/object_set.hpp"

namespace davit::plan {
namespace {

void add_identity(std::set<ObjectId>& guarded, const order::ObjectSet& set, const ObjectId& account) {
  guarded.insert(account);
  for (const graph::Node node : set.rbac().identity_of(rbac::principal_of(account))) guarded.insert(set[node].id());
}

std::set<ObjectId> with_namespaces(std::set<ObjectId> guarded) {
  for (const ObjectId& id : std::set(guarded)) {
    const ObjectId its_namespace = kinds::namespace_id(id.ns);
    if (!id.ns.empty() && !kinds::is_system_namespace(its_namespace)) guarded.insert(its_namespace);
  }
  return guarded;
}

}  // namespace

Objects guards_for(const Objects& manifests, const Discovery& discovery) {
  const order::ObjectSet set(manifests, discovery);
  Objects guards;
  for (const auto& [kind, resources] : set.custom_kinds()) {
    std::set<ObjectId> operators;
    for (const graph::Node workload : set.controllers(kind)) {
      operators.insert(set[workload].id());
      add_identity(operators, set, set.accounts(set[workload]).front().account);
    }
    for (const graph::Node node : resources) {
      const std::vector<kinds::AccountUse> uses = set.accounts(set[node]);
      if (uses.empty()) continue;
      std::set<ObjectId> guarded = operators;
      for (const kinds::AccountUse& use : uses) add_identity(guarded, set, use.account);
      append(guards,
             kinds::guard_objects({set[node].id(), with_namespaces(std::move(guarded))}, set[node].api_version()));
    }
  }
  return guards;
}

}  // namespace davit::plan
