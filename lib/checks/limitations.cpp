// What the plan could not see, check, order or put right.
#include <fmt/core.h>

#include "base/text.hpp"
#include "checks/checks.hpp"

namespace davit::checks {

void unavailable_apis(const Plan& /*plan*/, const ClusterState& cluster, Findings& findings) {
  for (const std::string& group : cluster.discovery.unavailable()) {
    findings.warn(Code::unreadable,
                  {fmt::format("the API server for {} does not answer, so its objects cannot be seen", group)});
  }
}

void dropped_edges(const Plan& plan, const ClusterState& /*cluster*/, Findings& findings) {
  std::map<std::pair<graph::Node, std::string>, std::vector<std::string>> groups;
  for (const graph::Edge& edge : plan.dropped) {
    if (plan.steps[edge.from].writes() && plan.steps[edge.to].writes()) {
      groups[{edge.to, edge.reason}].push_back(plan.steps[edge.from].id().str(plan.options.implied_ns()));
    }
  }
  for (const auto& [key, names] : groups) {
    findings.warn(
        Code::dropped_edge, plan.steps[key.first].object,
        fmt::format("it does not wait for {} ({}), since that would close a cycle", some_of(names), key.second));
  }
}

void kept_hand_edits(const Plan& plan, const ClusterState& /*cluster*/, Findings& findings) {
  for (const Step& step : plan.steps) {
    if (step.hand_edits.empty()) continue;
    findings.note(Code::hand_edits, fmt::format("{} keeps what was added by hand: {}. --revert-edits removes that.",
                                                step.id().str(plan.options.implied_ns()), some_of(step.hand_edits)));
  }
}

void unvalidated(const Plan& plan, const ClusterState& /*cluster*/, Findings& findings) {
  const auto is_unexplained = [](const Step& step) {
    return step.validation() == plan::Validation::deferred && step.note.empty();
  };
  if (std::ranges::any_of(plan.steps, is_unexplained)) {
    findings.note(Code::not_checked, "The server can check some objects only once their Namespace exists.");
  }
  if (std::ranges::count(plan.steps, plan::Validation::partial, &Step::validation) > 0) {
    findings.note(Code::not_checked, "Not checked: CEL rules and admission that need the plan's Namespaces or CRDs.");
    findings.all.back().is_general = true;
  }
  if (std::ranges::count(plan.steps, plan::Validation::not_permitted, &Step::validation) > 0) {
    findings.note(Code::not_checked,
                  "The server has not checked this: a dry run needs the right to write. It was compared locally.");
  }
}

void unseen_objects(const Plan& plan, const ClusterState& /*cluster*/, Findings& findings) {
  std::vector<std::string> names;
  for (const Step& step : plan.steps) {
    if (step.action() == Action::unknown) names.push_back(step.id().str(plan.options.implied_ns()));
  }
  if (names.empty()) return;
  const bool has_idle_hooks =
      plan.hook_phase == plan::HookPhase::none && std::ranges::any_of(plan.steps, [](const Step& step) {
        return step.policy.is_hook_of(plan::HookPhase::upgrade);
      });
  findings.note(Code::not_checked,
                fmt::format("Not compared, because you may not read it: {}.{}", some_of(names),
                            has_idle_hooks ? " A change there would also run the upgrade hooks." : ""));
}

}  // namespace davit::checks
