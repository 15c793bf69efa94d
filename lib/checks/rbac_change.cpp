#include "checks/rbac_change.hpp"

#include "rbac/comparison.hpp"

namespace davit::checks {

const rbac::Grants& RbacState::grants_of(const rbac::Subject& subject) const {
  const auto [entry, is_new] = known_.try_emplace(subject);
  if (is_new) entry->second = index_.grants_of(subject);
  return entry->second;
}

rbac::Grants RbacState::lacking(const rbac::Subject& subject, rbac::Grants grants) const {
  const std::optional<ObjectId> account = rbac::account_of(subject);
  for (const rbac::Subject& each : account ? rbac::principal_of(*account).subjects() : std::vector{subject}) {
    grants = rbac::beyond(std::move(grants), grants_of(each));
  }
  return grants;
}

RbacState rbac_state(const Impact& impact, When when) {
  const ClusterState& cluster = impact.cluster;
  const auto is_rbac = [](const ObjectId& id) { return kinds::is_role(id) || kinds::is_binding(id); };
  std::map<ObjectId, Object> all;
  for (const Object& each : cluster.related_objects) {
    if (is_rbac(each.id())) all.emplace(each.id(), each);
  }
  for (const auto& [id, live] : cluster.live) {
    if (is_rbac(id) && !live.is_partial()) all.emplace(id, live);
  }
  for (const Step& step : impact.plan.steps) {
    if (!is_rbac(step.id()) || step.is_later_run || step.goes_with_app) continue;
    // A hook's rights are there whenever it runs.
    const bool is_same_hook = step.policy.hook && !step.leaves() && !impact.is_new_write(step);
    const std::optional<Object> object = when == When::before ? impact.before(step) : impact.after(step);
    all.erase(step.id());
    if (object || is_same_hook) all.emplace(step.id(), object.value_or(step.object));
  }
  const bool has_all_cluster_roles = cluster.listed.contains(make_id(kinds::cluster_role, "", "")) &&
                                     !is_among(make_id(kinds::cluster_role, "", ""), cluster.unlisted);
  for (auto& [id, object] : all) {
    // An aggregated role's rules follow from those of its parts.
    if (has_all_cluster_roles && has(object.body(), "aggregationRule"))
      object.edit([](Json& body) { body.erase("rules"); });
    if (!kinds::is_binding(id)) continue;
    const ObjectId role = rbac::role_of(object);
    const bool is_absent = impact.step_of(role) != nullptr || cluster.known_absent(role) ||
                           (role.is(kinds::cluster_role) && has_all_cluster_roles);
    if (!is_absent && !all.contains(role)) all.emplace(role, rbac::unread_role(role));
  }
  return RbacState(values_of(std::move(all)));
}

}  // namespace davit::checks
