#include "deploy/prepare.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "checks/checks.hpp"
#include "checks/impact.hpp"
#include "compat/policies.hpp"
#include "migrate/helm_takeover.hpp"
#include "migrate/previous_owner.hpp"
#include "observe/lookups.hpp"
#include "observe/permissions.hpp"
#include "observe/reads.hpp"
#include "plan/build_plan.hpp"
#include "plan/classify.hpp"
#include "plan/hooks.hpp"
#include "plan/waits.hpp"

namespace davit::deploy {
namespace {

void learn_secrets(kube::Client* client, const plan::DesiredState& want) {
  if (client == nullptr) return;
  for (const plan::Desired& each : want.objects) client->secrets().learn(each.manifest);
}

void compare_settings(const state::Record& record, plan::Plan& plan) {
  if (plan.settings.readiness_rules != record.settings.readiness_rules) {
    plan.findings.note(plan::Code::readiness_rules, "This changes the readiness rules that the app remembers.");
  }
  // That the oldest revision makes room for a new one is no news.
  const std::size_t most = plan.settings.history_max.value_or(state::usual_history);
  const std::vector<std::string> erased = state::erased_by_next_revision(record, most);
  if (erased.empty() || most >= record.settings.history_max.value_or(state::usual_history)) return;
  plan.findings.warn(plan::Code::history, {fmt::format("--history-max {} erases the stored manifests of {}: {}", most,
                                                       count_of(erased.size(), "revision"), some_of(erased, 10))});
}

// Reads what a draft, or `only` some of it, needs to know: dry runs, dependents, permissions.
void examine(kube::Client* client, plan::Draft& draft, plan::ClusterState& cluster, const graph::Nodes& only = {}) {
  const plan::RequiredReads reads = plan::required_reads(draft, cluster, only);
  if (client != nullptr) observe::run_reads(*client, reads, cluster);
  plan::refine(draft, cluster);
  if (client == nullptr) return;
  for (const plan::Candidate& each : draft.candidates) {
    if (each.policy.fields.masked.empty()) continue;
    for (const Object& object : {each.object, each.live.value_or(each.object)})
      client->secrets().learn(object, each.policy.fields.masked);
  }
  observe::run_reads(*client, {.dry_runs = reads.later_dry_runs, .new_namespaces = reads.new_namespaces}, cluster);
}

std::vector<plan::Finding> impact_of(kube::Client* client, const plan::Plan& plan, plan::ClusterState& cluster) {
  for (int round = 0;; ++round) {
    checks::Assessment found = checks::assess_impact(plan, cluster);
    if (client == nullptr || !found.reads || round == checks::most_rounds_of_reads) return std::move(found.findings);
    observe::run_reads(*client, *found.reads, cluster);
  }
}

// Who the cluster takes the caller for, if a revision is to say so.
Prepared with_caller(kube::Client* client, Prepared prepared, plan::ClusterState& cluster) {
  if (client == nullptr || prepared.plan.options.preview || !prepared.writes_record()) return prepared;
  if (!cluster.caller) observe::run_reads(*client, {.caller = true}, cluster);
  if (cluster.caller) prepared.user = cluster.caller->user;
  return prepared;
}

}  // namespace

Prepared prepare(kube::Client* client, Request request, observe::AppState app, plan::ClusterState cluster) {
  const plan::Options& options = request.options;
  const auto read = [&](const std::vector<plan::Lookup>& lookups) {
    if (client != nullptr) observe::look_up(*client, lookups, cluster);
  };

  auto [want, config] = compat::translate(request.documents, options, observe::settings_of(app));
  want = plan::fit_to_cluster(std::move(want), cluster.discovery);
  want.retained = request.retained;
  learn_secrets(client, want);

  read(plan::objects_to_read(want, cluster));
  if (!cluster.record.exists && options.app.has_record()) plan::recover_app(options.app, cluster);
  if (client != nullptr) migrate::find_previous_owners(*client, app, want, cluster);
  if (client != nullptr) observe::read_other_apps(*client, want, cluster);
  read(compat::objects_to_read_whole(want, config, cluster));

  plan::choose_hook_phase(want, cluster);
  want = compat::resolve(std::move(want), config, cluster);
  if (client != nullptr && options.goal == plan::Goal::deploy) migrate::retire_helm_releases(*client, want, cluster);
  read(plan::objects_to_read(want, cluster));  // What those two have named.

  plan::Draft draft = plan::classify(want, cluster);
  if (client != nullptr) read_former_fields(*client, app, draft);
  examine(client, draft, cluster);
  if (plan::upgrade_hooks_are_due(draft, want, cluster)) {
    examine(client, draft, cluster, plan::add_upgrade_hooks(draft, want, cluster));
  }

  plan::Plan plan = plan::build_plan(std::move(draft), cluster);
  if (client != nullptr) observe::run_reads(*client, plan::reads_for_waits(plan, cluster), cluster);
  plan::decide_waits(plan, cluster);
  if (client != nullptr) observe::read_missing_rights(*client, plan, cluster);
  plan.findings = checks::run_checks(plan, cluster);
  if (app.record) compare_settings(*app.record, plan);
  if (request.assesses_impact) append(plan.findings.all, impact_of(client, plan, cluster));
  return with_caller(client, {std::move(request), std::move(app), std::move(plan)}, cluster);
}

// A deploy that finds everything as it should be does not even take the lock.
bool Prepared::writes_record() const {
  const std::optional<state::Record>& record = app.record;
  if (plan.options.goal != plan::Goal::deploy || !plan.options.app.has_record()) return record.has_value();
  return plan.writes() || !record || !plan::same_members(record->inventory, plan.inventory) ||
         record->settings != plan.settings || record->revisions.empty() ||
         record->revisions.back().outcome != state::outcome_succeeded;
}

}  // namespace davit::deploy
