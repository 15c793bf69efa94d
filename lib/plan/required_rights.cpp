#include "plan/required_rights.hpp"

#include "kinds/builtin.hpp"
#include "plan/foreign_objects.hpp"

namespace davit::plan {
namespace {

void add_rights_for(rbac::Grants& grants, const Step& step) {
  const auto needs = [&](const char* verb, bool when) {
    if (when) rbac::add_verbs(grants, step.resource, step.id(), {verb});
  };
  const Hook* hook = step.running_hook();
  const bool deletes_hook = hook != nullptr && (hook->deleted_on_success || hook->deleted_on_failure ||
                                                step.is_later_run || step.goes_with_app);
  const bool replaces = step.action() == Action::replace;
  grants.insert(step.upgrade.rights.begin(), step.upgrade.rights.end());
  needs("get", true);
  needs("patch", !step.deletes() && step.action() != Action::await);
  needs("create", step.action() == Action::create || replaces);
  needs("delete", step.deletes() || replaces || deletes_hook);
}

// Going back deletes what the step made, and makes again what it deleted.
void add_rights_to_undo(RequiredRights& rights, const Step& step, Objects& written) {
  if (step.action() == Action::create && step.running_hook() == nullptr && step.policy.manage != Manage::create)
    rbac::add_verbs(rights.direct, step.resource, step.id(), {"delete"});
  if (!step.deletes() || step.is_other_tools_record() || step.upgrade.is_superseded) return;
  rbac::add_verbs(rights.direct, step.resource, step.id(), {"create", "patch"});
  written.push_back(step.object);
}

}  // namespace

std::vector<Lookup> outside_roles(const Objects& objects) {
  std::set<ObjectId> known = ids_of(objects);
  std::vector<Lookup> lookups;
  for (const Object& object : objects) {
    if (!kinds::is_binding(object.id())) continue;
    const ObjectId role = rbac::role_of(object);
    if (is_path_segment(role.name) && known.insert(role).second) {
      lookups.push_back({role, kinds::resource_of({role.group, role.kind}), true});
    }
  }
  return lookups;
}

std::vector<rbac::Escalation> escalations(const Objects& written, const Objects& manifests,
                                          const ClusterState& cluster) {
  std::map<ObjectId, const Object*> roles;
  for (const Object& manifest : manifests)
    if (kinds::is_role(manifest.id())) roles[manifest.id()] = &manifest;
  std::vector<rbac::Escalation> found;
  for (const Object& object : written) {
    if (kinds::is_role(object.id())) found.push_back(rbac::escalation_for(object, &object));
    if (!kinds::is_binding(object.id())) continue;
    const auto own = roles.find(rbac::role_of(object));
    found.push_back(
        rbac::escalation_for(object, own != roles.end() ? own->second : cluster.find(rbac::role_of(object))));
  }
  return found;
}

RequiredRights required_rights(const Plan& plan, const ClusterState& cluster) {
  RequiredRights rights;
  Objects manifests;
  Objects written;
  std::set<ObjectId> planned;
  const bool may_roll_back = plan.options.rolls_back && cluster.record.ever_succeeded;
  for (const Step& step : plan.steps) {
    planned.insert(step.id());
    if (!step.leaves()) manifests.push_back(step.object);
    if (!step.writes()) continue;
    add_rights_for(rights.direct, step);
    if (may_roll_back) add_rights_to_undo(rights, step, written);
    // A dry run that passed has been through the server's own check.
    if (!step.deletes() && step.action() != Action::await && step.validation() != Validation::passed) {
      written.push_back(step.object);
    }
  }
  for (const auto& [id, error] : cluster.unreadable) {
    const ApiResource* resource = cluster.discovery.preferred(id.group_kind());
    const bool to_delete = plan.options.goal != Goal::deploy && plan.options.goal != Goal::run_hooks &&
                           plan.inventory.contains(id) && !planned.contains(id);
    if (to_delete && resource != nullptr) rbac::add_verbs(rights.direct, *resource, id, {"get", "delete"});
  }
  rights.escalations = escalations(written, manifests, cluster);

  if (!plan.options.app.has_record()) return rights;
  // The names of the Secrets that hold the revisions are random.
  if (may_roll_back)
    rbac::add_verbs(rights.direct, kinds::resource_of(kinds::secret), {.ns = plan.options.app.ns}, {"get"});
  const ApiResource config_maps = kinds::resource_of(kinds::config_map);
  const ObjectId record = record_id(plan.options.app);
  if (plan.options.goal != Goal::delete_app) rbac::add_verbs(rights.direct, config_maps, record, {"get", "patch"});
  if (plan.options.goal == Goal::deploy && !cluster.record.exists) {
    rbac::add_verbs(rights.direct, config_maps, record, {"create"});
  }
  if (plan.options.goal == Goal::delete_app && (cluster.record.exists || cluster.previous_owners.empty())) {
    rbac::add_verbs(rights.direct, config_maps, record, {"get", "patch", "delete"});
  }
  return rights;
}

}  // namespace davit::plan
