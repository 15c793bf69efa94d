#include "deploy/prepare.hpp"

#include <fmt/core.h>

#include "apply/diagnose.hpp"
#include "base/text.hpp"
#include "checks/checks.hpp"
#include "checks/impact.hpp"
#include "compat/policies.hpp"
#include "deploy/documents.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kube/requests.hpp"
#include "migrate/helm_takeover.hpp"
#include "migrate/previous_owner.hpp"
#include "observe/lookups.hpp"
#include "observe/permissions.hpp"
#include "observe/reads.hpp"
#include "plan/build_plan.hpp"
#include "plan/classify.hpp"
#include "plan/hooks.hpp"
#include "plan/siblings.hpp"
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

void check_way_back(kube::Client& client, const state::Record& record, plan::Plan& plan) {
  const auto good = std::find_if(record.revisions.rbegin(), record.revisions.rend(),
                                 [](const state::Revision& each) { return each.outcome == state::outcome_succeeded; });
  if (!plan.options.rolls_back || plan.options.preview || !plan.writes() || good == record.revisions.rend()) return;
  const auto is_gone = [&](const ObjectId& part) {
    return client.call(kube::get(kinds::resource_of(kinds::secret), part, kube::Detail::metadata)).error.absent();
  };
  if (good->parts > 0 && std::ranges::none_of(state::parts_of(record.app, *good), is_gone)) return;
  plan.findings.warn(
      plan::Code::history,
      {.message = fmt::format(
           "--rollback-on-failure has no effect this time: the manifests of revision {} are not stored", good->number),
       .hint = "A deploy stores them if it may create Secrets, which davit rbac --for rollback grants."});
}

Discovery with_kinds_of(const Objects& definitions, Discovery discovery) {
  kinds::add_defined_kinds(discovery, definitions);
  return discovery;
}

void check_dependents(kube::Client& client, const state::Record& record, plan::Plan& plan) {
  if (plan.options.goal != plan::Goal::delete_app || plan.options.ignores_dependents) return;
  std::string message;
  try {
    const std::vector<std::string> names = observe::dependents_of(client, record);
    if (names.empty()) return;
    message = fmt::format("the app {} is needed by {}", record.app.name, some_of(names, 20));
  } catch (const Error& error) {
    message = fmt::format("cannot tell which apps of the stack {} need {}: {}", record.settings.stack, record.app.name,
                          error.what());
  }
  plan.findings.error(plan::Code::dependents,
                      {.message = message, .hint = "Delete those first, or pass --ignore-dependents."});
}

// The record goes with its Namespace at once, while the app's objects may hold that for ever.
void explain_namespace(kube::Client& client, const plan::ClusterState& cluster, plan::Plan& plan) {
  const Object* home = cluster.find(kinds::namespace_id(plan.options.app.ns));
  if (home == nullptr || !home->terminating() || !plan.options.app.has_record()) return;
  if (plan.options.goal == plan::Goal::delete_app && !cluster.record.exists)
    plan.findings.warn(plan::Code::missing_namespace,
                       {fmt::format("the namespace {} is being deleted, and any record of the app has gone with it",
                                    home->id().name)});
  const auto found = std::ranges::find_if(plan.findings.all, [](const plan::Finding& each) {
    return each.code == plan::Code::missing_namespace && !each.object;
  });
  if (found != plan.findings.all.end()) apply::diagnose_deletion(client, cluster.discovery, *home, found->text);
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

// A finding may quote any field, such as an image or a host.
void mask_findings(plan::Plan& plan) {
  if (plan.findings.all.empty()) return;
  std::optional<kinds::SecretMask> mask;
  for (const plan::Step& step : plan.steps) {
    for (const Object& each : {step.object, step.live.value_or(step.object)}) {
      if (kinds::has_secret_fields(each)) (mask ? *mask : mask.emplace()).learn(each);
    }
  }
  if (!mask) return;
  for (const plan::Step& step : plan.steps) mask->learn(Object(step.id()));
  for (plan::Finding& each : plan.findings.all) {
    for (std::string* text : {&each.text.message, &each.text.hint, &each.brief}) *text = mask->masked(*text);
  }
}

// Whether a revision is to be written although nothing changes, and who the cluster takes the caller for.
Prepared for_record(kube::Client* client, Prepared prepared, plan::ClusterState& cluster) {
  const plan::Options& options = prepared.plan.options;
  if (client == nullptr || options.preview || options.goal == plan::Goal::run_hooks) return prepared;
  if (options.goal == plan::Goal::deploy && !prepared.writes_record()) {
    prepared.has_new_input = differs_from_stored(*client, prepared.request, prepared.app);
  }
  if (!prepared.writes_record()) return prepared;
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
  cluster.siblings = request.siblings;
  want = plan::fit_to_cluster(std::move(want), with_kinds_of(cluster.siblings.coming, cluster.discovery));
  want.retained = request.retained;
  append(want.findings.all, request.findings.all);
  learn_secrets(client, want);

  read(plan::objects_to_read(want, cluster));
  if (!cluster.record.exists && options.app.has_record()) plan::recover_app(options.app, cluster);
  if (client != nullptr) migrate::find_previous_owners(*client, app, want, cluster);
  if (client != nullptr) observe::read_other_apps(*client, want, cluster);
  plan::expect_siblings(want, cluster);
  read(compat::objects_to_read_whole(want, config, cluster));

  plan::choose_hooks(want, cluster);
  plan::drop_existing(want, cluster);
  want = compat::resolve(std::move(want), config, cluster);
  if (client != nullptr && options.goal == plan::Goal::deploy)
    request.helm_values = migrate::retire_helm_releases(*client, want, cluster);
  read(plan::objects_to_read(want, cluster));  // What those two have named.

  plan::Draft draft = plan::classify(want, cluster);
  if (client != nullptr) read_former_fields(*client, app, draft);
  examine(client, draft, cluster);
  if (plan::hooks_are_due(draft, want, cluster)) {
    examine(client, draft, cluster, plan::add_due_hooks(draft, want, cluster));
  }

  plan::Plan plan = plan::build_plan(std::move(draft), cluster);
  if (client != nullptr) observe::run_reads(*client, plan::reads_for_waits(plan, cluster), cluster);
  plan::decide_waits(plan, cluster);
  if (client != nullptr) observe::read_missing_rights(*client, plan, cluster);
  plan.findings = checks::run_checks(plan, cluster);
  if (client != nullptr) explain_namespace(*client, cluster, plan);
  if (app.record) compare_settings(*app.record, plan);
  if (client != nullptr && app.record) check_way_back(*client, *app.record, plan);
  if (client != nullptr && app.record) check_dependents(*client, *app.record, plan);
  if (request.assesses_impact) append(plan.findings.all, impact_of(client, plan, cluster));
  mask_findings(plan);
  return for_record(client, {std::move(request), std::move(app), std::move(plan)}, cluster);
}

// A deploy that finds everything as it should be does not even take the lock.
bool Prepared::writes_record() const {
  const std::optional<state::Record>& record = app.record;
  if (plan.options.goal == plan::Goal::run_hooks) return record && plan.writes();
  if (plan.options.goal != plan::Goal::deploy || !plan.options.app.has_record()) return record.has_value();
  return plan.writes() || has_new_input || !record || !plan::same_members(record->inventory, plan.inventory) ||
         record->settings != plan.settings || record->revisions.empty() ||
         record->revisions.back().outcome != state::outcome_succeeded;
}

}  // namespace davit::deploy
