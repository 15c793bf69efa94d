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
#include "plan/rest_of_stack.hpp"
#include "plan/waits.hpp"

namespace davit::deploy {
namespace {

void learn_secrets(kube::Client* client, const plan::DesiredState& want) {
  if (client == nullptr) return;
  for (const plan::Desired& each : want.objects) client->secrets().learn(each.manifest);
}

Discovery with_kinds_of(const Objects& definitions, Discovery discovery) {
  kinds::add_defined_kinds(discovery, definitions);
  return discovery;
}

// Reads what a draft, or `only` some of it, needs to know: dry runs, dependents, permissions.
void examine(kube::Client* client, plan::Draft& draft, plan::ClusterState& cluster, const graph::Nodes& only = {}) {
  plan::ask_about(draft, cluster, only);
  if (client != nullptr) observe::read(*client, cluster);
  plan::refine(draft, cluster);
  if (client == nullptr) return;
  for (const plan::Candidate& each : draft.candidates) {
    if (each.policy.fields.masked.empty()) continue;
    for (const Object& object : {each.object, each.live.value_or(each.object)})
      client->secrets().learn(object, each.policy.fields.masked);
  }
  observe::read(*client, cluster);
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
  cluster.wanted.caller = !cluster.caller;
  observe::read(*client, cluster);
  if (cluster.caller) prepared.user = cluster.caller->user;
  return prepared;
}

}  // namespace

Prepared prepare(kube::Client* client, Request request, observe::AppState app, plan::ClusterState cluster) {
  const plan::Options& options = request.options;
  const auto read = [&](const std::vector<plan::Lookup>& lookups) {
    cluster.ask(lookups);
    if (client != nullptr) observe::read(*client, cluster);
  };

  auto [want, config] = compat::translate(request.documents, options, observe::settings_of(app));
  cluster.rest_of_stack = request.rest_of_stack;
  want = plan::fit_to_cluster(std::move(want), with_kinds_of(cluster.rest_of_stack.coming, cluster.discovery));
  want.retained = request.retained;
  append(want.findings.all, request.findings.all);
  learn_secrets(client, want);

  read(plan::objects_to_read(want, cluster));
  if (!cluster.record.exists && options.app.has_record()) plan::recover_app(options.app, cluster);
  if (client != nullptr) migrate::find_previous_owners(*client, app, want, cluster);
  plan::ask_about_owners(want, cluster);
  read({});
  plan::expect_rest_of_stack(want, cluster);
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
  plan::ask_about_waits(plan, cluster);
  read({});
  plan::decide_waits(plan, cluster);
  cluster.wanted.missing_rights = &plan;
  read({});
  const auto answered = [&](const auto& decide) {
    return client != nullptr ? observe::until_answered(*client, cluster, decide) : decide();
  };
  plan.findings = answered([&] { return checks::run_checks(plan, cluster); });
  if (request.assesses_impact)
    append(plan.findings.all, answered([&] { return checks::assess_impact(plan, cluster); }));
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
         record->revisions.back().outcome != plan::outcome_succeeded;
}

}  // namespace davit::deploy
