// Who gains or loses rights, however the rules are arranged, and what is stranded when a controller does.
#include <fmt/core.h>

#include "base/text.hpp"
#include "checks/rbac_change.hpp"
#include "kinds/accounts.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/workloads.hpp"
#include "object/selector.hpp"
#include "plan/foreign_objects.hpp"
#include "rbac/comparison.hpp"

namespace davit::checks {
namespace {

ObjectId id_of(const rbac::Subject& subject) {
  return rbac::account_of(subject).value_or(
      make_id({kinds::rbac_group, subject.is_group ? "Group" : "User"}, "", subject.name));
}

// The ClusterRoles that take in the rules of this one, which its labels decide.
std::set<std::string> aggregates_of(Impact& impact, const Object& role) {
  if (!role.is(kinds::cluster_role) || role.labels().empty()) return {};
  impact.list(kinds::cluster_role, "");
  std::set<std::string> names;
  const auto add = [&](const Object& other) {
    for (const Json& selector : list_at(other.body(), "aggregationRule.clusterRoleSelectors")) {
      if (selects(selector, role.labels())) names.insert(other.id().name);
    }
  };
  for (const Object& each : impact.cluster.related_objects) add(each);
  for (const Step& each : impact.plan.steps) add(each.object);
  // Kubernetes' own are known even to a caller who may not list them.
  for (const std::string name : {"admin", "edit", "view"}) {
    if (role.label("rbac.authorization.k8s.io/aggregate-to-" + name) == "true") names.insert(name);
  }
  return names;
}

// The steps that may change what someone is allowed. A new version label does not.
std::vector<const Step*> changed_rbac(Impact& impact) {
  std::vector<const Step*> changed;
  for (const Step& step : impact.plan.steps) {
    if ((!kinds::is_role(step.id()) && !kinds::is_binding(step.id())) || !impact.is_new_write(step)) continue;
    const auto matters = [&](const diff::Change& each) {
      if (!each.path.starts_with("metadata.labels")) return !each.path.starts_with("metadata.");
      return aggregates_of(impact, impact.before(step).value_or(Object())) !=
             aggregates_of(impact, impact.after(step).value_or(Object()));
    };
    if (step.deletes() || step.action() == Action::create || std::ranges::any_of(step.changes(), matters))
      changed.push_back(&step);
  }
  return changed;
}

// An account that comes or goes with the plan has no rights but the plan's that are worth a list.
bool concerns_others(Impact& impact, const Step& step) {
  if (!step.deletes() && step.action() != Action::create) return true;
  if (has(step.object.body(), "aggregationRule") || !aggregates_of(impact, step.object).empty()) return true;
  return (step.deletes() || !impact.plan.is_first) &&
         std::ranges::any_of(rbac::subjects_of(step.object), [&](const rbac::Subject& each) {
           const Step* account = impact.step_of(id_of(each));
           return account == nullptr || account->action() != step.action();
         });
}

void list_rbac_of_others(Impact& impact, const std::vector<const Step*>& changed) {
  for (const Step* step : changed) {
    if (!concerns_others(impact, *step)) continue;
    impact.list(kinds::cluster_role, "");
    impact.list(kinds::cluster_role_binding, "");
    if (!step->object.is(kinds::cluster_role_binding)) impact.list(kinds::role_binding, step->id().ns);
  }
}

void add_affected(std::set<rbac::Subject>& subjects, const RbacState& state, const std::set<ObjectId>& changed) {
  std::map<ObjectId, bool> role_changes;
  for (const Object& binding : state.objects()) {
    if (!kinds::is_binding(binding.id())) continue;
    const auto [role, is_new] = role_changes.try_emplace(rbac::role_of(binding));
    if (is_new) {
      role->second = std::ranges::any_of(state.index().roles_of(binding), [&](std::size_t each) {
        return changed.contains(state.objects()[each].id());
      });
    }
    if (!role->second && !changed.contains(binding.id())) continue;
    for (const rbac::Subject& subject : rbac::subjects_of(binding)) subjects.insert(subject);
  }
}

void read_roles_of(Impact& impact, const RbacState& state, const rbac::Subject& subject) {
  if (!impact.reads.lists.empty()) return;  // The lists may bring the roles.
  const bool has_cluster_roles = impact.cluster.listed.contains(make_id(kinds::cluster_role, "", ""));
  for (const std::size_t binding : state.index().bindings_of(rbac::alone(subject))) {
    const ObjectId role = rbac::role_of(state.objects()[binding]);
    if (impact.step_of(role) == nullptr && (role.is(kinds::role) || !has_cluster_roles)) impact.look_up(role, true);
  }
}

void add_rights(Impact& impact, Code code, const rbac::Subject& subject, const rbac::Grants& grants) {
  constexpr std::size_t most_in_message = 3;
  constexpr std::size_t longest_clause = 120;
  if (grants.empty()) return;
  const std::vector<std::string> clauses = rbac::clauses_of(grants, " cluster-wide");
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < std::min(clauses.size(), most_in_message); ++i)
    shown.push_back(cut_to(clauses[i], longest_clause));
  if (clauses.size() > most_in_message) shown.emplace_back("and more");
  plan::Finding& finding = impact.add(Severity::warning, code, id_of(subject),
                                      (code == Code::rights_gained ? " gains " : " loses ") + join(shown, "; "),
                                      shown == clauses ? "" : join(clauses, "\n"));
  // This is too much to be summed up with others.
  if (grants.contains({"", {"*", "*", "", "*"}})) finding.brief.clear();
}

// The custom kinds that these grants let someone finalize, each with its namespace. A right on every group is that of
// a general tool, and not of a controller.
std::set<ObjectId> finalized_kinds(const Impact& impact, const rbac::Grants& grants) {
  std::map<std::pair<std::string, std::string>, rbac::Rights> by_place;
  for (const auto& [ns, right] : grants) {
    if (contains(right.group, ".") && kinds::is_custom({right.group})) by_place[{right.group, ns}].push_back(right);
  }
  std::set<ObjectId> found;
  if (by_place.empty()) return found;
  for (const ApiResource& resource : impact.cluster.discovery.all_preferred()) {
    for (auto it = by_place.lower_bound({resource.group, ""});
         it != by_place.end() && it->first.first == resource.group; ++it) {
      const bool is_controller =
          impact.step_of(kinds::definition_id(resource)) != nullptr ||
          rbac::may_report(it->second, resource.group, resource.plural) ||
          rbac::allows(it->second, {resource.group, resource.plural + "/finalizers", "", "update"});
      if (is_controller && rbac::may_finalize(it->second, resource.group, resource.plural)) {
        found.insert({resource.group, resource.kind, it->first.second});
      }
    }
  }
  return found;
}

rbac::Subject account_of_pods(const Object& workload) {
  return {false, rbac::principal_of(kinds::pod_account(workload)).user};
}

bool keeps_running(const Step& step) {
  return kinds::is_workload(step.id()) && !kinds::runs_to_end(step.id()) && !step.policy.hook;
}

// What can still be finalized afterwards: by the plan's workloads, or by an account that is not the plan's.
std::set<ObjectId> still_finalized(const Impact& impact, const RbacState& after,
                                   const std::set<rbac::Subject>& of_plan) {
  std::set<rbac::Subject> subjects;
  for (const Step& step : impact.plan.steps) {
    const std::optional<Object> workload = keeps_running(step) ? impact.after(step) : std::nullopt;
    if (workload && !impact.deletes(id_of(account_of_pods(*workload)))) subjects.insert(account_of_pods(*workload));
  }
  for (const Object& binding : after.objects()) {
    for (const rbac::Subject& each : rbac::subjects_of(binding)) {
      const bool is_others = !of_plan.contains(each) && impact.step_of(id_of(each)) == nullptr;
      if (is_others && id_of(each).is(kinds::service_account)) subjects.insert(each);
    }
  }
  std::set<ObjectId> found;
  for (const rbac::Subject& each : subjects) found.merge(finalized_kinds(impact, after.grants_of(each)));
  return found;
}

std::vector<std::string> stranded_resources(Impact& impact, const ObjectId& kind, const std::set<ObjectId>& finalized) {
  const ObjectId definition = kinds::definition_id(*impact.cluster.discovery.preferred(kind.group_kind()));
  const auto is_finalized_in = [&](const std::string& ns) { return finalized.contains({kind.group, kind.kind, ns}); };
  if (is_finalized_in("") || is_finalized_in(kind.ns) || impact.deletes(definition)) return {};
  const plan::Contents* contents = impact.contents_of(definition);
  if (contents == nullptr) return {};
  const plan::ForeignObjects foreign(impact.plan.steps, impact.plan.app_id, impact.cluster.discovery);
  std::vector<std::string> names;
  for (const Object& each : contents->objects) {
    const bool is_held = std::ranges::any_of(texts_at(each.body(), "metadata.finalizers"), [](const std::string& name) {
      return name != "foregroundDeletion" && name != "orphan";
    });
    const bool is_its = (kind.ns.empty() || kind.ns == each.id().ns) && !is_finalized_in(each.id().ns);
    if (is_held && is_its && !foreign.goes_with_plan(each)) names.push_back(impact.name_of(each.id()));
  }
  return names;
}

}  // namespace

void rights(Impact& impact) {
  const std::vector<const Step*> steps = changed_rbac(impact);
  if (steps.empty()) return;
  list_rbac_of_others(impact, steps);
  std::set<ObjectId> changed;
  for (const Step* step : steps) changed.insert(step->id());
  const RbacState before = rbac_state(impact, When::before);
  const RbacState after = rbac_state(impact, When::after);
  std::set<rbac::Subject> subjects;
  for (const RbacState* state : {&before, &after}) add_affected(subjects, *state, changed);
  std::erase_if(subjects, [&](const rbac::Subject& each) { return impact.deletes(id_of(each)); });
  for (const rbac::Subject& each : subjects) {
    for (const RbacState* state : {&before, &after}) read_roles_of(impact, *state, each);
    add_rights(impact, Code::rights_gained, each, before.lacking(each, after.grants_of(each)));
  }
  for (const rbac::Subject& each : subjects) {
    add_rights(impact, Code::rights_lost, each, after.lacking(each, before.grants_of(each)));
  }
}

void orphaned_finalizers(Impact& impact) {
  const auto takes_away = [](const Step& step) {
    const bool matters = kinds::is_identity(step.object) || kinds::is_workload(step.id());
    return matters && (step.deletes() || (kinds::is_identity(step.object) && !step.changes().empty()));
  };
  if (std::ranges::none_of(impact.plan.steps, takes_away)) return;
  const RbacState before = rbac_state(impact, When::before);
  std::map<rbac::Subject, const Step*> controllers;
  for (const Step& step : impact.plan.steps) {
    const std::optional<Object> workload = keeps_running(step) ? impact.before(step) : std::nullopt;
    if (workload) controllers.emplace(account_of_pods(*workload), &step);
  }
  std::set<rbac::Subject> accounts;
  for (const auto& [account, step] : controllers) accounts.insert(account);
  const std::set<ObjectId> finalized = still_finalized(impact, rbac_state(impact, When::after), accounts);
  for (const auto& [account, step] : controllers) {
    std::vector<std::string> names;
    for (const ObjectId& kind : finalized_kinds(impact, before.grants_of(account))) {
      append(names, stranded_resources(impact, kind, finalized));
    }
    if (names.empty()) continue;
    // Another installation of the controller may be there to take over.
    impact.list(kinds::cluster_role, "");
    impact.list(kinds::cluster_role_binding, "");
    impact.add(Severity::warning, Code::orphaned_finalizers, step->id(),
               fmt::format(" {}, while what it finalizes stays: {}", step->deletes() ? "goes" : "loses its rights",
                           some_of(names)),
               "Deleting those afterwards would hang. Delete them first.");
  }
}

}  // namespace davit::checks
