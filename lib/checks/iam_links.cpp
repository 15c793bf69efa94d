// Pods see a change in their account's link to a cloud provider's IAM only when they start.
#include "base/text.hpp"
#include "checks/checks.hpp"
#include "kinds/accounts.hpp"
#include "kinds/workloads.hpp"

namespace davit::checks {
namespace {

bool changes_link(const Step& step) {
  const auto differs_in = [&](const Object& account) {
    const std::vector<std::string> kept = diff::unchanged_iam_annotations(account, step.changes());
    const auto is_removed = [&](const std::string& key) {
      return is_among(key, step.policy.on_orphan.removed_annotations);
    };
    return kept.size() < kinds::iam_links(account).size() || std::ranges::any_of(kept, is_removed);
  };
  return differs_in(step.object) || (step.live && differs_in(*step.live));
}

std::vector<std::string> in_need_of_restart(const Plan& plan, const ClusterState& cluster, const ObjectId& account) {
  const auto runs_as_it = [&](const Object& each) { return kinds::pod_account(each) == account; };
  std::set<ObjectId> workloads;
  for (const Object& each : cluster.related_objects) {
    if (kinds::is_running(each) && runs_as_it(each)) workloads.insert(kinds::workload_of(each));
  }
  for (const Step& step : plan.steps) {
    if (!kinds::is_workload(step.id()) || kinds::runs_to_end(step.id())) continue;
    if (std::ranges::any_of(step.changes(), diff::is_in_pod_template) || step.deletes()) {
      workloads.erase(step.id());
    } else if (step.live && runs_as_it(step.object)) {
      workloads.insert(step.id());
    }
  }
  return mapped(workloads, [&](const ObjectId& id) { return id.str(account.ns); });
}

}  // namespace

void iam_links(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  for (const Step& step : plan.steps) {
    if (!step.object.is(kinds::service_account) || !step.writes() || !changes_link(step)) continue;
    const std::vector<std::string> names = in_need_of_restart(plan, cluster, step.id());
    if (names.empty()) continue;
    findings.warn(
        Code::iam_link, step.object, "its IAM link changes, which pods see only after a restart: " + some_of(names, 20),
        "Afterwards, run: " + shell_line({"kubectl", "-n", step.id().ns, "rollout", "restart", lower(names.front())},
                                         plan.options.connection_flags));
  }
}

}  // namespace davit::checks
