#include "plan/delete_protection.hpp"

#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/names.hpp"
#include "kinds/references.hpp"
#include "kinds/workloads.hpp"
#include "plan/account_users.hpp"
#include "plan/foreign_objects.hpp"

namespace davit::plan {
namespace {

void release(Step& step, std::string why) {
  step.action = Action::orphan;
  step.note = std::move(why);
}

void spare_system_namespaces(Plan& plan) {
  for (Step& step : plan.steps) {
    if (step.action == Action::remove && kinds::is_system_namespace(step.id())) {
      release(step, "it is a system Namespace");
    }
  }
}

// A claim holds data, so it stays while something that stays names it. For anything else a warning will do.
void spare_named(Plan& plan) {
  std::map<ObjectId, ObjectId> named_by;
  for (const Step& step : plan.steps) {
    if (step.leaves()) continue;
    for (const kinds::Reference& reference : kinds::references(step.object)) {
      named_by.emplace(reference.target, step.id());
    }
  }
  for (Step& step : plan.steps) {
    const auto user = named_by.find(step.id());
    if (step.action != Action::remove || user == named_by.end()) continue;
    const std::string reason = user->second.str(step.id().ns) + " still names it";
    if (step.object.is(kinds::claim)) {
      release(step, reason);
    } else {
      plan.warnings.push_back(step.object.problem("it is pruned, but " + reason));
    }
  }
}

void spare_holders(Plan& plan, const DesiredState& want) {
  std::set<ObjectId> staying = want.skipped;
  for (const auto& [id, entry] : plan.inventory) staying.insert(id);
  for (const Step& step : plan.steps) {
    if (step.action == Action::remove) staying.erase(step.id());
  }
  std::map<ObjectId, std::string> held;
  if (plan.options.goal == Goal::deploy) held[kinds::namespace_id(plan.options.app.ns)] = "the app's record";
  for (const ObjectId& id : staying) {
    const ApiResource* resource = want.discovery.preferred(id.group_kind());
    if (resource == nullptr && !want.discovery.unavailable().contains(id.group)) continue;
    held.try_emplace(kinds::namespace_id(id.ns), id.str(id.ns) + ", which stays");
    if (resource != nullptr) held.try_emplace(kinds::definition_id(*resource), id.str() + ", which stays");
  }
  for (Step& step : plan.steps) {
    const auto found = held.find(step.id());
    if (step.action == Action::remove && found != held.end()) release(step, "it holds " + found->second);
  }
}

void spare_foreign_contents(Plan& plan, const ClusterState& cluster) {
  const ForeignObjects foreign_objects(plan, cluster.discovery);
  for (Step& step : plan.steps) {
    const auto contents = cluster.contents.find(step.id());
    if (step.action != Action::remove || contents == cluster.contents.end()) continue;
    const std::vector<std::string> foreign = foreign_objects.in(step.id(), contents->second);
    const std::string reason = reason_to_keep(foreign, contents->second);
    if (reason.empty()) continue;
    if (foreign.empty()) {
      release(step, reason);
    } else if (step.object.is(kinds::crd)) {
      plan.problems.push_back(
          step.object.problem("deleting it would also delete " + some_of(foreign, 10),
                              "Delete them first, or pass --dangerous-delete-foreign to let them go with it."));
    } else {
      // Finalizers may yet clean these up, so the deciding look comes just before the delete.
      plan.warnings.push_back(
          step.object.problem(reason + ", which this plan does not delete",
                              "The Namespace is kept if any of that is still there when its turn comes."));
    }
  }
}

void note_claims(Plan& plan, const ClusterState& cluster) {
  for (const Step& step : plan.steps) {
    if (step.action != Action::remove || !step.object.is(kinds::stateful_set)) continue;
    if (kinds::deletes_claims(step.object)) {
      plan.warnings.push_back(
          step.object.problem("its claims, with their data, are deleted with it, as its retention policy says"));
    }
    std::vector<std::string> names;
    for (const Object& each : cluster.related_objects) {
      if (kinds::leaves_claim(step.object, each) && !plan.inventory.contains(each.id())) {
        names.push_back(each.id().name);
      }
    }
    if (!names.empty()) {
      plan.warnings.push_back(
          step.object.problem("its claims hold data, and are not deleted with it: " + some_of(names, 20)));
    }
  }
}

}  // namespace

void spare_what_must_stay(Plan& plan, const DesiredState& want, const ClusterState& cluster) {
  if (plan.count(Action::remove) == 0) return;
  spare_system_namespaces(plan);
  for (const graph::Node node : identity_of_caller(plan, cluster)) release(plan.steps[node], "you act through it");
  for (const auto& [node, user] : identity_of_released(plan)) {
    release(plan.steps[node], user.str() + ", which stays, acts through it");
  }
  spare_named(plan);
  spare_holders(plan, want);
  spare_foreign_contents(plan, cluster);
  note_claims(plan, cluster);
  check_accounts_in_use(plan, cluster);
}

}  // namespace davit::plan
