// What a run does to the app's history, and to the settings that it remembers.
#include <limits>

#include <fmt/core.h>

#include "base/text.hpp"
#include "checks/checks.hpp"

namespace davit::checks {

void remembered_rules(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  if (cluster.record.exists && plan.settings.readiness_rules != cluster.record.settings.readiness_rules)
    findings.note(Code::readiness_rules, "This changes the readiness rules that the app remembers.");
}

void erased_history(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  // Only a lower limit is news: the oldest revision always makes room for a new one.
  const std::size_t most = plan.settings.history_max.value_or(plan::usual_history);
  if (most >= cluster.record.settings.history_max.value_or(plan::usual_history)) return;
  std::vector<plan::Revision> after = cluster.record.revisions;
  after.push_back(
      {.number = std::numeric_limits<std::int64_t>::max(), .outcome = std::string(plan::outcome_succeeded)});
  std::vector<std::string> erased;
  for (const plan::Revision& each : trim_history(after, most)) {
    if (!each.manifests.empty()) erased.insert(erased.begin(), std::to_string(each.number));
  }
  if (erased.empty()) return;
  findings.warn(Code::history, {fmt::format("--history-max {} erases the stored manifests of {}: {}", most,
                                            count_of(erased.size(), "revision"), some_of(erased, 10))});
}

void undone_rollback(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  const std::vector<plan::Revision>& all = cluster.record.revisions;
  if (plan.options.goal != plan::Goal::deploy || plan.options.repeats_revision || !plan.writes() || all.empty() ||
      all.back().rollback_to == 0)
    return;
  findings.note(Code::history, fmt::format("The app was rolled back to revision {}. This deploy undoes the rollback.",
                                           all.back().rollback_to));
}

void rollback_manifests(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  const std::vector<plan::Revision>& all = cluster.record.revisions;
  const auto good = std::ranges::find(all.rbegin(), all.rend(), plan::outcome_succeeded, &plan::Revision::outcome);
  if (!plan.options.rolls_back || plan.options.preview || !plan.writes() || good == all.rend()) return;
  const auto is_gone = [&](const ObjectId& part) { return cluster.get(part).is_absent; };
  if (good->parts > 0 && std::ranges::none_of(parts_of(plan.options.app, *good), is_gone)) return;
  findings.warn(
      Code::history,
      {.message = fmt::format(
           "--rollback-on-failure has no effect this time: the manifests of revision {} are not stored", good->number),
       .hint = "A deploy stores them if it may create Secrets, which davit rbac --for rollback grants."});
}

}  // namespace davit::checks
