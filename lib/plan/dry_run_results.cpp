#include "plan/dry_run_results.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/crd.hpp"
#include "kinds/names.hpp"
#include "kinds/normalize.hpp"
#include "kinds/webhooks.hpp"
#include "kinds/workloads.hpp"

namespace davit::plan {
namespace {

// Whether running `earlier` can turn this refusal of `step` into a success.
bool may_resolve(const Step& earlier, const graph::Edge& edge, const Step& step, const ApiError& error) {
  if (!earlier.writes()) return false;
  if (earlier.action == Action::remove) return !error.is(Reason::denied);
  if (earlier.object.is(kinds::crd) && earlier.id() == kinds::definition_id(step.resource)) {
    return !error.is(Reason::denied);
  }
  if (kinds::is_role(earlier.id()) && kinds::is_binding(step.id())) {
    return error.is(Reason::not_found) || error.is(Reason::escalation);
  }
  if (earlier.object.is(kinds::admission_policy)) {
    return error.is(Reason::invalid) && contains(error.message, "unable to get policy");
  }
  // Admission can depend on what an object names or is declared to follow: a Pod's account, a Namespace's labels.
  const bool declared = edge.need == graph::Need::settled && !earlier.object.is(kinds::service_account);
  const bool related = declared || contains(error.message, earlier.id().name);
  return error.is(Reason::not_admitted) && (related || earlier.object.is(kinds::name_space));
}

class Judge {
 public:
  Judge(Plan& plan, const ClusterState& cluster) : plan_(plan), cluster_(cluster) {
    if (cluster.known_absent(kinds::namespace_id(plan.options.app.ns))) {
      reported_namespaces_.insert(plan.options.app.ns);
    }
  }

  void judge(graph::Node node) {
    Step& step = plan_.steps[node];
    const auto dry_run = cluster_.dry_runs.find(step.id());
    if (step.policy.update == UpdateStrategy::skip && step.live) {
      skip(step, *step.live);
    } else if (dry_run == cluster_.dry_runs.end()) {
      defer(step, "");
    } else if (const ApiError& error = dry_run->second.error; !error) {
      step.check = Check::passed;
      compare(step, dry_run->second.applied);
      if (step.policy.update == UpdateStrategy::replace && !step.changes.empty() && is_replaceable(step)) {
        step.action = Action::replace;
        step.note = "it asks to be replaced on any change";
      }
    } else if (error.is(Reason::denied) && plan_.options.preview) {
      step.check = Check::not_permitted;
      if (step.live) compare(step, step.predicted(*step.live));
    } else if (error.is(Reason::immutable)) {
      replace_or_report(step, error);
    } else if (const std::string why = excuse(node, error); !why.empty()) {
      defer(step, why);
    } else {
      report(step, error);
    }
  }

 private:
  // The app keeps an object that it had, and does not gain one that it has not marked.
  void skip(Step& step, const Object& live) {
    step.changes = diff::changes(live, step.predicted(live), step.object, step.policy.fields);
    step.action = step.changes.empty() && step.action == Action::update ? Action::keep : Action::skip;
    step.check = Check::not_needed;
    if (!step.changes.empty()) step.note = "it asks not to be updated";
    if (!cluster_.inventory.contains(step.id())) plan_.inventory.erase(step.id());
  }

  // Replacing any other would delete others' objects, data, or an object that the app did not make.
  static bool is_replaceable(const Step& step) {
    return (step.action == Action::update || step.previous_owner) && !step.marks.adopted &&
           !step.object.is(kinds::crd) && !step.object.is(kinds::name_space) && step.live &&
           !kinds::deletes_claims(*step.live);
  }

  static void compare(Step& step, const Object& applied) {
    if (!step.live) return;
    step.changes = diff::changes(*step.live, applied, step.object, step.policy.fields);
    if (step.action != Action::update || !step.changes.empty()) return;
    const Marks marks = marks_of(*step.live);
    if (step.claim != FieldTakeover::nothing) {
      step.note = "takes back fields that were set by hand";
    } else if (marks.present() && marks.app_id == step.marks.app_id) {
      step.action = Action::keep;
    } else {
      step.note = "puts davit's marks back";
    }
  }

  static void defer(Step& step, std::string why) {
    step.check = Check::deferred;
    step.note = std::move(why);
    if (step.live) {
      step.changes = diff::changes(*step.live, step.predicted(*step.live), step.object, step.policy.fields);
    }
  }

  // Why a refusal now need not mean one at the step's turn; empty if it does.
  [[nodiscard]] std::string excuse(graph::Node node, const ApiError& error) const {
    const Step& step = plan_.steps[node];
    if (error.is(Reason::webhook_down) && std::ranges::any_of(plan_.steps, [&](const Step& other) {
          return kinds::is_about_backend_of(other.object, error.message);
        })) {
      return "its webhook is down, and this deploy may repair it";
    }
    if (error.is(Reason::invalid) && step.live && !kinds::patch_before_apply(step.object, *step.live).is_null()) {
      return "it takes two writes";
    }
    for (const graph::Edge& edge : plan_.order.prerequisites(node)) {
      const Step& earlier = plan_.steps[edge.from];
      if (may_resolve(earlier, edge, step, error)) return earlier.id().str(step.id().ns) + " comes first";
    }
    return {};
  }

  void replace_or_report(Step& step, ApiError error) {
    const bool replaceable = is_replaceable(step);
    if (replaceable && step.policy.update != UpdateStrategy::update) {
      defer(step, "");
      step.action = Action::replace;
      step.check = Check::not_needed;
      step.note = error.message;
      return;
    }
    if (replaceable) {
      error.hint =
          fmt::format("This cannot change in place. To delete the object and create it anew, annotate it with\n{}: {}",
                      update_strategy_annotation, name_of(UpdateStrategy::replace_if_immutable));
    }
    report(step, error);
  }

  void report(Step& step, const ApiError& error) {
    step.check = Check::not_needed;
    if (error.is(Reason::conflict)) {
      plan_.raced = true;
      plan_.problems.push_back(
          step.object.problem("someone created or deleted it while the plan was being made", "Run this again."));
    } else if (!error.is(Reason::namespace_missing)) {
      const bool of_rights = error.is(Reason::denied) || error.is(Reason::escalation);
      (of_rights ? plan_.denials : plan_.problems)
          .push_back(step.object.problem(diff::without_secrets(error.message, step.object), error.hint));
    } else if (reported_namespaces_.insert(step.id().ns).second) {
      plan_.problems.push_back(step.object.problem(fmt::format("the namespace {} does not exist", step.id().ns),
                                                   "Create it, or add it to the manifests."));
    }
  }

  Plan& plan_;
  const ClusterState& cluster_;
  std::set<std::string> reported_namespaces_;
};

}  // namespace

void read_dry_runs(Plan& plan, const ClusterState& cluster) {
  Judge judge(plan, cluster);
  // In order, so that a prerequisite which turns out to be unchanged excuses nothing.
  for (const graph::Node node : plan.order.sorted()) {
    if (!plan.order.is_junction(node) && plan.steps[node].check == Check::due) judge.judge(node);
  }
}

}  // namespace davit::plan
