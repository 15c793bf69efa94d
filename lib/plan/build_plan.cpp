#include "plan/build_plan.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/crd.hpp"
#include "kinds/webhooks.hpp"
#include "object/field_managers.hpp"
#include "plan/delete_protection.hpp"
#include "plan/dry_run_results.hpp"
#include "plan/step_order.hpp"

namespace davit::plan {
namespace {

std::string defer_reason(const Draft& draft, const Plan& plan, graph::Node node, const ApiError& error,
                         const Objects& coming) {
  const Candidate& candidate = draft.candidates[node];
  const auto is_backend = [&](const Candidate& each) { return kinds::is_about_backend_of(each.object, error.message); };
  if (error.is(Reason::webhook_down) && std::ranges::any_of(draft.candidates, is_backend)) {
    return "its webhook is down, and this deploy may repair it";
  }

  for (const graph::Edge& edge : plan.order.prerequisites(node)) {
    const Step& earlier = plan.steps[edge.from];
    if (may_resolve(earlier, edge.need, candidate, error)) return earlier.id().str(candidate.id().ns) + " comes first";
  }
  for (const Object& each : coming) {
    const bool is_repair = error.is(Reason::webhook_down) && kinds::is_webhook_configuration(each.id());
    if (is_repair || may_resolve(step_to_show(each, Action::create, {}), graph::Need::written, candidate, error))
      return each.id().str(candidate.id().ns) + " comes first";
  }
  return {};
}

Step leaving_step(const Candidate& candidate) {
  const auto& owner = candidate.previous_owner;
  if (candidate.upgrade.is_superseded) return {candidate, Delete{}, candidate.note};
  return {candidate, candidate.deletes() ? Operation(Delete{}) : Orphan{},
          owner && owner->is_record ? owner->from + "'s record" : candidate.policy.keep_reason};
}

Step wanted_step(const Candidate& candidate, Decision decision) {
  auto* apply = std::get_if<Apply>(&decision.operation);
  if (apply != nullptr && apply->action == Action::adopt && candidate.live &&
      candidate.object.is(kinds::service_account)) {
    const std::vector<std::string> kept = diff::unchanged_iam_annotations(*candidate.live, apply->changes);
    if (!kept.empty()) decision.note = "keeps " + join(kept, ", ");
  }
  if (apply != nullptr && apply->action == Action::update && candidate.upgrade.keeps_pods())
    apply->action = Action::replace;
  if (apply == nullptr && !candidate.upgrade.substeps.empty()) decision.operation = NoOp{Action::update};
  if (const auto& hook = candidate.policy.hook; hook && apply != nullptr) {
    return {candidate, RunHook{std::move(*apply), *hook}, std::move(decision.note)};
  }
  return {candidate, std::move(decision.operation), std::move(decision.note)};
}

// Keeps what the dry run has shown: a version that need not be compared again, or which fields are to be davit's.
void learn_from_dry_run(Step& step, const DryRun& dry_run, Inventory& inventory) {
  if (dry_run.error || !step.live) return;
  if (step.fields_lost && step.takeover.former.empty()) step.takeover.former = applied_fields(dry_run.applied);
  if (!dry_run.remnants.empty()) step.takeover.former.update(dry_run.remnants, /*merge_objects=*/true);
  if (step.action() != Action::keep || step.manifest_changed) return;
  InventoryEntry& entry = inventory[step.id()];
  std::string finished = std::move(entry.finished);
  entry.renew(entry_for(step, *step.live));
  entry.finished = std::move(finished);
}

void report(const Object& manifest, const ApiError& error, std::set<std::string>& missing_namespaces,
            Findings& findings) {
  if (error.is(Reason::conflict)) {
    findings.error(Code::raced, manifest, "someone created or deleted it while the plan was being made",
                   "Run this again.");
  } else if (!error.fields.empty()) {
    FieldErrors errors = error.fields;
    if (!error.hint.empty()) errors.back().hint = error.hint;
    findings.add(Severity::error, Code::rejected, manifest, errors);
  } else if (!error.is(Reason::namespace_missing)) {
    findings.error(error.is(Reason::denied) || error.is(Reason::escalation) ? Code::forbidden : Code::rejected,
                   manifest, error.message, error.hint);
  } else if (missing_namespaces.insert(manifest.id().ns).second) {
    findings.error(Code::missing_namespace, manifest, fmt::format("the namespace {} does not exist", manifest.id().ns),
                   "Create it, or add it to the manifests.");
  }
}

void report_cycle(const std::vector<graph::Edge>& cycle, Plan& plan) {
  std::vector<std::string> lines;
  for (const graph::Edge& edge : cycle) {
    lines.insert(lines.begin(), fmt::format("{} waits for {} ({})", plan.steps[edge.to].id().str(),
                                            plan.steps[edge.from].id().str(), edge.reason));
  }
  plan.findings.error(Code::cycle, plan.steps[cycle.back().to].object, "it is part of a dependency cycle",
                      join(lines, "\n"));
}

}  // namespace

Plan build_plan(Draft draft, const ClusterState& cluster) {
  draft = protect_from_deletion(std::move(draft), cluster);
  graph::Resolution order = order_of(draft);
  Plan plan{draft.options,
            cluster.app_id,
            std::move(draft.settings),
            std::move(draft.inventory),
            draft.hook_phase,
            std::vector<Step>(draft.candidates.size()),
            std::move(order.dag),
            std::move(order.dropped),
            std::move(draft.findings),
            draft.options.goal == Goal::deploy && !cluster.record.exists,
            std::move(draft.other_hooks)};

  // The namespace of the app's record has a check of its own.
  std::set<std::string> missing_namespaces;
  if (cluster.known_absent(kinds::namespace_id(plan.options.app.ns))) missing_namespaces.insert(plan.options.app.ns);
  // A check holds the resources of these CRDs to their schemas.
  std::set<ObjectId> written_definitions = ids_of(cluster.rest_of_stack.coming);
  // In order, so that a prerequisite which turns out to be unchanged defers nothing.
  for (const graph::Node node : plan.order.sorted()) {
    if (plan.order.is_junction(node)) continue;
    const Candidate& candidate = draft.candidates[node];
    if (candidate.leaves()) {
      plan.steps[node] = leaving_step(candidate);
      continue;
    }
    Decision decision = decide(candidate, cluster, plan.options, [&](const ApiError& error) {
      return defer_reason(draft, plan, node, error, cluster.rest_of_stack.coming);
    });
    if (decision.error) report(candidate.object, decision.error, missing_namespaces, plan.findings);
    auto* apply = std::get_if<Apply>(&decision.operation);
    if (apply != nullptr && apply->validation == Validation::deferred && candidate.needs_dry_run &&
        written_definitions.contains(kinds::definition_id(candidate.resource))) {
      apply->validation = Validation::partial;
      decision.note = candidate.note;
    }
    plan.steps[node] = wanted_step(candidate, std::move(decision));
    if (candidate.object.is(kinds::crd) && plan.steps[node].as_apply() != nullptr) {
      written_definitions.insert(candidate.id());
    }
    if (const DryRun* dry_run = find_in(cluster.dry_runs, candidate.id())) {
      learn_from_dry_run(plan.steps[node], *dry_run, plan.inventory);
    }
    // The app keeps an object that it had, and does not gain one that it has not marked.
    if (candidate.writes() && !plan.steps[node].writes() && candidate.policy.update == UpdateStrategy::skip &&
        !cluster.inventory.contains(candidate.id())) {
      plan.inventory.erase(candidate.id());
    }
  }
  if (!order.cycle.empty()) report_cycle(order.cycle, plan);
  // A hook that runs before what it names does as its chart asks, which is no news.
  std::erase_if(plan.dropped, [&](const graph::Edge& edge) {
    return plan.steps[edge.to].policy.is_hook_of(plan.hook_phase) ||
           plan.steps[edge.from].policy.is_hook_of(plan.hook_phase);
  });
  if (const ApiError& error = cluster.record.error) {
    plan.findings.error(Code::forbidden, {"cannot read the app's record: " + error.message});
  }
  return plan;
}

}  // namespace davit::plan
