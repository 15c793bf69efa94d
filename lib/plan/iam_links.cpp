#include "plan/iam_links.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "kinds/accounts.hpp"
#include "kinds/names.hpp"
#include "kinds/workloads.hpp"

namespace davit::plan {
namespace {

std::vector<std::string> keys_of_links(const Object& account) {
  std::vector<std::string> keys;
  for (const std::string& link : kinds::iam_links(account)) keys.push_back(link.substr(0, link.find('=')));
  return keys;
}

bool changes(const Step& step, const std::string& key) {
  return is_among(key, step.unset) ||
         std::ranges::any_of(step.changes, [&](const diff::Change& change) { return contains(change.path, key); });
}

std::vector<std::string> in_need_of_restart(const Plan& plan, const ClusterState& cluster, const ObjectId& account) {
  const auto runs_as_it = [&](const Object& each) { return kinds::accounts_named_by(each).front().account == account; };
  std::set<ObjectId> workloads;
  for (const Object& each : cluster.related_objects) {
    if (kinds::is_running(each) && runs_as_it(each)) workloads.insert(kinds::workload_of(each));
  }
  for (const Step& step : plan.steps) {
    if (!kinds::is_workload(step.id()) || step.object.is(kinds::job) || step.object.is(kinds::cron_job)) continue;
    const bool restarts = std::ranges::any_of(
        step.changes, [](const diff::Change& change) { return change.path.starts_with("spec.template."); });
    if (restarts || step.action == Action::remove) {
      workloads.erase(step.id());
    } else if (step.live && runs_as_it(step.object)) {
      workloads.insert(step.id());
    }
  }
  std::vector<std::string> names;
  names.reserve(workloads.size());
  for (const ObjectId& id : workloads) names.push_back(id.str(account.ns));
  return names;
}

}  // namespace

void note_iam_links(Plan& plan, const ClusterState& cluster) {
  for (Step& step : plan.steps) {
    if (!step.object.is(kinds::service_account) || !step.writes()) continue;
    std::vector<std::string> kept = step.live ? keys_of_links(*step.live) : std::vector<std::string>{};
    const auto is_changed = [&](const std::string& key) { return changes(step, key); };
    const bool relinked =
        std::erase_if(kept, is_changed) > 0 || std::ranges::any_of(keys_of_links(step.object), is_changed);
    if (step.action == Action::adopt && !kept.empty()) step.note = "keeps " + join(kept, ", ");
    if (!relinked) continue;
    const std::vector<std::string> names = in_need_of_restart(plan, cluster, step.id());
    if (names.empty()) continue;
    plan.warnings.push_back(step.object.problem(
        "its IAM link changes, which pods see only after a restart: " + some_of(names, 20),
        "Afterwards, run: kubectl -n " + step.id().ns + " rollout restart " + lower(names.front())));
  }
}

}  // namespace davit::plan
