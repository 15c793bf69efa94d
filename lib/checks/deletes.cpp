// What a delete takes with it, or leaves wanting.
#include "base/text.hpp"
#include "checks/checks.hpp"
#include "kinds/references.hpp"
#include "kinds/workloads.hpp"
#include "plan/foreign_objects.hpp"

namespace davit::checks {

void pruned_references(const Plan& plan, const ClusterState& /*cluster*/, Findings& findings) {
  if (plan.count(Action::remove) == 0) return;
  std::map<ObjectId, ObjectId> named_by;
  for (const Step& step : plan.steps) {
    if (step.leaves() || step.goes_with_app) continue;
    for (const kinds::Reference& reference : kinds::references(step.object))
      named_by.emplace(reference.target, step.id());
  }
  for (const Step& step : plan.steps) {
    if (!step.deletes() || !named_by.contains(step.id())) continue;
    findings.warn(Code::missing_reference, step.object,
                  "it is pruned, but " + named_by.at(step.id()).str(step.id().ns) + " still names it");
  }
}

void foreign_contents(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  if (plan.options.delete_foreign) return;
  const plan::ForeignObjects foreign(plan.steps, plan.app_id, cluster.discovery);
  for (const Step& step : plan.steps) {
    if (!step.deletes() || !cluster.contents.contains(step.id())) continue;
    const std::vector<std::string> names = foreign.in(step.id(), cluster.contents.at(step.id()));
    if (names.empty()) continue;
    if (step.object.is(kinds::crd)) {
      findings.error(Code::foreign_objects, step.object, "deleting it would also delete " + some_of(names, 10),
                     "Delete them first, or pass --dangerous-delete-foreign to let them go with it.");
    } else {
      // Finalizers may yet clean these up, so the deciding look comes just before the delete.
      findings.warn(Code::foreign_objects, step.object,
                    "it holds " + some_of(names, 10) + ", which this plan does not delete",
                    "The Namespace is kept if any of that is still there when its turn comes.");
    }
  }
}

// Other tools' marks on deleting and replacing that davit does not follow for this step.
void unfollowed_marks(const Plan& plan, const ClusterState& /*cluster*/, Findings& findings) {
  for (const Step& step : plan.steps) {
    if (!step.writes()) continue;
    const std::vector<std::string> options = listed_words(step.object.annotation("argocd.argoproj.io/sync-options"));
    for (const std::string& option : options) {
      const bool is_on_deleting = option.starts_with("prune") || option.starts_with("delete");
      const bool is_followed = is_among(option, {"prune=true", "prune=false", "prune=confirm", "prunelast=true",
                                                 "prunelast=false", "delete=true", "delete=false", "delete=confirm"});
      if (is_on_deleting && !is_followed)
        findings.warn(Code::no_effect, step.object, "davit does not follow its sync option " + option);
    }
    if (step.action() != Action::update || step.changes().empty() || step.policy.hook) continue;
    const std::string name = step.id().str(plan.options.implied_ns());
    if (step.policy.update == plan::UpdateStrategy::replace && step.validation() == plan::Validation::passed) {
      findings.note(Code::no_effect,
                    name + " is updated in place: replacing it would delete more than the app has made.");
    } else if (is_among("replace=true", options)) {
      findings.note(Code::no_effect, name + " is applied in spite of Replace=true, so fields that others added stay.");
    }
  }
}

void volume_claims(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  for (const Step& step : plan.steps) {
    if (!step.deletes() || !step.object.is(kinds::stateful_set)) continue;
    if (kinds::deletes_claims(step.object)) {
      findings.warn(Code::volume_claims, step.object,
                    "its claims, with their data, are deleted with it, as its retention policy says");
    }
    std::vector<std::string> names;
    for (const Object& each : cluster.related_objects) {
      if (kinds::leaves_claim(step.object, each) && !plan.inventory.contains(each.id()))
        names.push_back(each.id().name);
    }
    if (!names.empty()) {
      findings.warn(Code::volume_claims, step.object,
                    "its claims hold data, and are not deleted with it: " + some_of(names, 20),
                    plan.options.goal == plan::Goal::delete_app && !plan.options.delete_claims
                        ? "--delete-claims deletes those that it made."
                        : "");
    }
  }
}

}  // namespace davit::checks
