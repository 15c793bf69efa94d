#include "deploy/revision_contents.hpp"

#include <ranges>

#include <fmt/core.h>

#include "base/containers.hpp"
#include "deploy/order_preview.hpp"
#include "health/stated_rule.hpp"
#include "kinds/field_tree.hpp"
#include "state/revisions.hpp"

namespace davit::deploy {
namespace {

// A rule needs no name, so one that has none is called after its group.
void add_readiness_rules(plan::Plan& plan, const Objects& documents) {
  std::map<std::string, int> uses;
  for (Object rule : documents) {
    if (!rule.is(health::rule_kind)) continue;
    const std::string& group = text_at(rule.body(), "group");
    std::string name = rule.id().name;
    if (name.empty()) name = group.empty() ? "core" : group;
    if (const int use = ++uses[name]; use > 1) name += fmt::format("-{}", use);
    rule.edit([&](Json& body) { body["metadata"] = {{"name", name}}; });
    plan.steps.push_back(plan::step_to_show(rule, plan::Action::keep, {}));
  }
}

// Its steps have the manifests in their namespaces, each with the rules that say what is secret.
plan::Plan plan_of(kube::Client& client, const observe::AppState& app, const state::Record& record,
                   const state::Revision& revision) {
  state::Input input = state::load_revision(client, record.app, revision);
  input.options.create_namespace = false;
  plan::Plan plan = plan_of_manifests(input.options, input.documents, app.discovery);
  add_readiness_rules(plan, input.documents);
  return plan;
}

plan::Step changed_step(const plan::Step& now, const plan::Step* earlier) {
  FieldRules rules{.masked = now.policy.fields.masked};
  if (earlier != nullptr) append(rules.masked, earlier->policy.fields.masked);
  std::vector<diff::Change> changes;
  if (earlier != nullptr) changes = diff::changes(earlier->object, now.object, now.object, rules);
  const plan::Action of_existing = changes.empty() ? plan::Action::keep : plan::Action::update;
  plan::Step step =
      plan::step_to_show(now.object, earlier == nullptr ? plan::Action::create : of_existing, std::move(changes));
  step.policy.fields = std::move(rules);
  if (earlier != nullptr) step.live = earlier->object;
  return step;
}

}  // namespace

Objects manifests_of(kube::Client& client, const observe::AppState& app, const state::Record& record,
                     std::int64_t number) {
  Objects manifests;
  for (const plan::Step& step : plan_of(client, app, record, state::revision_numbered(record, number)).steps) {
    manifests.emplace_back(diff::shown_as_manifest(step.object, step.policy.fields));
  }
  return manifests;
}

RevisionValues stored_values(kube::Client& client, const state::Record& record, std::int64_t number,
                             bool shows_secrets) {
  const state::Input input = state::load_revision(client, record.app, state::revision_numbered(record, number));
  if (!input.chart && input.helm_values.empty()) {
    throw Error(fmt::format("revision {} has no values: it was not deployed with --chart", number));
  }
  RevisionValues found{input.chart ? input.chart->values : Json(), input.helm_values};
  if (shows_secrets || !input.chart) return found;
  // Helm had the same secrets, or earlier ones under the same keys, in plain text.
  kinds::SecretMask mask;
  for (const FieldPath& field : kinds::fields_of_tree(input.chart->secret_fields, found.own))
    mask.learn_value(value_at(found.own, field));
  for (Json& values : found.of_helm) {
    for (const FieldPath& field : kinds::fields_of_tree(input.chart->secret_fields, values))
      set_field(values, field, kinds::hidden);
  }
  for (Json* values : {&found.own, &found.of_helm}) {
    for (const FieldPath& field : kinds::fields_of_tree(mask.fields_with_secrets(*values), *values))
      set_field(*values, field, kinds::hidden);
  }
  return found;
}

RevisionChanges changes_of(kube::Client& client, const observe::AppState& app, const state::Record& record,
                           std::int64_t number) {
  const plan::Plan now = plan_of(client, app, record, state::revision_numbered(record, number));
  std::int64_t compared_with = 0;
  std::map<ObjectId, plan::Step> earlier;
  // One that covered only part of the app left the rest as it was.
  for (const state::Revision& each : record.revisions | std::views::reverse) {
    if (each.number >= number || each.parts == 0) continue;
    compared_with = std::max(compared_with, each.number);
    const plan::Plan its = plan_of(client, app, record, each);
    for (const plan::Step& step : its.steps) earlier.try_emplace(step.id(), step);
    if (!its.options.kapp.is_partial()) break;
  }
  if (compared_with == 0 && number > 1) {
    throw Error(fmt::format("no revision before {} is stored any more, so there is none to compare it with", number),
                fmt::format("--show {} prints its manifests.", number));
  }
  std::vector<plan::Step> steps;
  for (const plan::Step& step : now.steps) {
    const auto old = earlier.extract(step.id());
    steps.push_back(changed_step(step, old ? &old.mapped() : nullptr));
  }
  for (const auto& [id, step] : earlier) {
    if (!now.options.kapp.is_partial()) steps.push_back(plan::step_to_show(step.object, plan::Action::remove, {}));
  }
  return {plan::plan_to_show(now.options, std::move(steps)), compared_with};
}

}  // namespace davit::deploy
