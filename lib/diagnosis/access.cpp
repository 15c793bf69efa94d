#include "diagnosis/access.hpp"

namespace davit::diagnosis {

const Access::Rbac& Access::rbac(const std::string& ns) {
  if (!by_namespace_.contains("")) {
    Objects all;
    bool is_complete = true;
    for (const KindName kind : {kinds::cluster_role, kinds::cluster_role_binding, kinds::role, kinds::role_binding}) {
      const plan::Listed listed = cluster.list(kind, "", true);
      all.insert(all.end(), listed.objects.begin(), listed.objects.end());
      is_complete = is_complete && listed.is_known;
    }
    by_namespace_.try_emplace("", Rbac{rbac::Index(std::move(all)), is_complete});
  }
  if (!cluster.list(kinds::role_binding, "", true).error) return by_namespace_.at("");
  if (by_namespace_.contains(ns)) return by_namespace_.at(ns);
  const plan::Listed own = cluster.list(kinds::role_binding, ns, true);
  return by_namespace_.try_emplace(ns, Rbac{rbac::Index({own.objects.begin(), own.objects.end()}), false})
      .first->second;
}

Objects Access::bindings_of(const ObjectId& account) {
  const rbac::Index& index = rbac(account.ns).index;
  return mapped(index.bindings_of(rbac::principal_of(account).without_universal_groups()),
                [&](std::size_t each) { return index.objects()[each]; });
}

const std::vector<Access::Finalizing>& Access::finalizing(const GroupKind& kind) {
  const auto [entry, is_new] = finalizing_.try_emplace(kind);
  const ApiResource* resource = cluster.discovery.preferred(kind);
  if (!is_new || resource == nullptr) return entry->second;
  // The server has filled in the rules of aggregated roles.
  std::map<ObjectId, bool> roles;
  for (const Object& each : rbac().index.objects()) {
    rbac::Rights rights = rbac::rights_of(each);
    if (!rbac::may_finalize(rights, kind.group, resource->plural)) continue;
    std::erase_if(rights, [](const rbac::Right& right) { return right.group == "*"; });
    roles[each.id()] = rbac::may_finalize(rights, kind.group, resource->plural);
  }
  for (const Object& each : rbac().index.objects()) {
    if (kinds::is_binding(each.id()) && roles.contains(rbac::role_of(each)))
      entry->second.push_back({each, roles.at(rbac::role_of(each))});
  }
  return entry->second;
}

}  // namespace davit::diagnosis
