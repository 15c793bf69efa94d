#include "app/planning.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "app/observe.hpp"
#include "app/permissions.hpp"
#include "app/store.hpp"
#include "base/bytes.hpp"
#include "compat/change_rules.hpp"
#include "compat/strategies.hpp"
#include "kinds/builtin.hpp"
#include "kube/discovery.hpp"
#include "plan/draft.hpp"
#include "plan/make_plan.hpp"
#include "plan/rights.hpp"

namespace davit::app {
namespace {

plan::Plan complete(plan::Plan draft, const plan::Intent& intent, const plan::Snapshot& snapshot) {
  std::vector<graph::Rule> declared = compat::change_rules(draft);
  plan::Plan plan = plan::make_plan(std::move(draft), intent, snapshot, std::move(declared));
  std::ranges::stable_sort(plan.problems, {},
                           [](const Diagnostic& each) { return std::tie(each.where.file, each.where.line); });
  return plan;
}

}  // namespace

Situation survey(kube::Client& client, const AppName& app) {
  Situation situation;
  kube::Reply head{.refusal = {Cause::not_found}};
  kube::Batch batch(client);
  kube::discover(batch, situation.catalog);
  if (!app.name.empty()) batch.send(head_request(app), [&](kube::Reply reply) { head = std::move(reply); });
  batch.wait();
  if (head.refusal.is(Cause::denied)) {
    situation.record_denied = head.refusal;
  } else {
    situation.record = record_from(client, app, std::move(head));
  }
  return situation;
}

const Record& existing_record(const Situation& situation, const AppName& app) {
  if (situation.record_denied) throw kube::error_from(situation.record_denied, "read the app's record");
  if (!situation.record) {
    throw Error(fmt::format("there is no app {} in the namespace {}", app.name, app.ns), "See: davit list -A");
  }
  return *situation.record;
}

plan::Snapshot snapshot_of(const Situation& situation) {
  if (!situation.record) return {.catalog = situation.catalog, .app_id = random_hex(16)};
  return {.catalog = situation.catalog,
          .app_id = situation.record->id,
          .has_record = true,
          .inventory = situation.record->inventory};
}

plan::Plan plan_for(kube::Client& client, const Situation& situation, const plan::Options& options,
                    const Objects& documents) {
  plan::Intent intent = plan::make_intent(options, documents, situation.catalog);
  plan::apply_settings(intent, situation.record ? situation.record->settings : plan::Settings{});
  plan::Snapshot snapshot = snapshot_of(situation);
  look_up(client, plan::first_lookups(intent, snapshot), snapshot);
  if (!snapshot.has_record && !options.app.name.empty()) plan::recover_app(options.app, snapshot);

  plan::Plan draft = plan::draft(intent, snapshot);
  compat::follow_strategies(draft);
  answer(client, draft, snapshot);
  plan::Plan plan = complete(std::move(draft), intent, snapshot);
  if (const auto definitions = plan::definitions_to_read(plan, snapshot); !definitions.empty()) {
    look_up(client, definitions, snapshot);
    plan::decide_waits(plan, snapshot);
  }

  for (const std::string& group : situation.catalog.unavailable()) {
    plan.warnings.push_back(
        {.message = fmt::format("the API server for {} does not answer, so its objects cannot be seen", group)});
  }
  if (situation.record_denied) {
    plan.denials.push_back({.message = "cannot read the app's record: " + situation.record_denied.message});
  }
  check_permissions(client, plan, snapshot);
  return plan;
}

plan::Plan plan_offline(const plan::Options& options, const Objects& documents) {
  plan::Snapshot snapshot{.catalog = kinds::assumed_catalog(documents)};
  const plan::Intent intent = plan::make_intent(options, documents, snapshot.catalog);
  if (options.goal == plan::Goal::delete_objects) {
    for (const Object& manifest : intent.manifests) snapshot.live.emplace(manifest.id(), manifest);
  }
  return complete(plan::draft(intent, snapshot), intent, snapshot);
}

}  // namespace davit::app
