#include "compat/kapp/strategies.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "compat/kapp/filters.hpp"
#include "compat/kapp/output_terms.hpp"
#include "kinds/names.hpp"
#include "object/other_tools.hpp"

namespace davit::compat {
namespace {

FieldPath annotation_path(const std::string& key) { return field_path("metadata.annotations") / key; }

void annotate(Object& manifest, const std::string& key, const std::string& value) {
  edit_manifest(manifest, [&](Json& body) { set_field(body, annotation_path(key), value); });
}

void renew(Object& manifest, const Object& live, Duration period, Timestamp now) {
  const std::string key = "kapp.k14s.io/last-renewed-time";
  const std::string& last = live.annotation(key);
  const auto since = parse_timestamp(last.empty() ? text_at(live.body(), "metadata.creationTimestamp") : last);
  const bool due = !since || now - *since >= period;
  if (due || !last.empty()) annotate(manifest, key, due ? format_timestamp(now) : last);
}

// Empty if the step has no such annotation, or one with another value, which is reported.
std::string strategy_of(plan::Plan& draft, const plan::Step& step, std::string_view name,
                        const std::vector<std::string>& known) {
  const std::string* value = kapp_annotation(step.object, name);
  if (value == nullptr || value->empty() || is_among(*value, known)) return value == nullptr ? "" : *value;
  draft.problems.push_back(
      step.object.problem(fmt::format("kapp.k14s.io/{}: there is no strategy \"{}\"", name, *value),
                          "Remove the annotation, or set it to " + join(known, " or ") + "."));
  return "";
}

void follow_write_strategies(plan::Plan& draft, plan::Step& step) {
  strategy_of(draft, step, "create-strategy", {"fallback-on-update", "fallback-on-update-or-noop"});
  strategy_of(draft, step, "delete-strategy", {"orphan"});
  const std::string update =
      strategy_of(draft, step, "update-strategy", {"fallback-on-replace", "always-replace", "skip"});
  if (!update.empty()) step.policy.update = plan::update_strategy_named(update).value_or(plan::UpdateStrategy::update);
}

void follow_delete_strategy(plan::Step& step, const std::string& kapp_label) {
  for (const auto& [key, value] :
       {std::pair{"kapp.k14s.io/delete-strategy", "orphan"}, {"helm.sh/resource-policy", "keep"}}) {
    if (step.action != plan::Action::remove || step.object.annotation(key) != value) continue;
    step.action = plan::Action::orphan;
    step.note = fmt::format("{}: {}", key, value);
  }
  if (step.is_other_tools_record() && step.previous_owner) step.note = step.previous_owner->from + "'s record";
  // These count only if it is released, which the planner may yet decide.
  if (step.previous_owner) std::ranges::move(bookkeeping_annotations(), std::back_inserter(step.unset_quietly));
  if (has_label(step.object, kapp_label)) {
    step.relabel = {{kapp_label.substr(0, kapp_label.find('=')), std::nullopt}, {"kapp.k14s.io/orphaned", ""}};
  }
}

void follow_field_rules(plan::Step& step, const Config& config) {
  FieldRules& fields = step.policy.fields;
  const auto take = [&](const auto& rules, auto& into) {
    for (const auto& [matches, rule] : rules) {
      if (matches(step.object)) into.push_back(rule);
    }
  };
  // secretgen-controller fills in a placeholder pull Secret.
  if (step.object.is(kinds::secret) && step.object.annotations().contains("secretgen.carvel.dev/image-pull-secret") &&
      kapp_annotation(step.object, "disable-default-secretgen-rebase-rules") == nullptr) {
    fields.rebases.push_back({field_path("data") / ".dockerconfigjson"});
  }
  take(config.rebases, fields.rebases);
  take(config.masks, fields.masked);
  take(config.ignored, fields.ignored);
  if (step.live && marks_of(*step.live).digest == step.marks.digest) take(config.ignored_drift, fields.ignored);
}

void claim_from_other_tool(plan::Step& step, const Object& live, const plan::PreviousOwner& previous_owner) {
  step.claimed_managers = managers_of_other_tools(live);
  step.note = "from " + previous_owner.from;
  for (const std::string& key : bookkeeping_annotations()) step.policy.fields.ignored.push_back(annotation_path(key));
  if (step.object.label("app.kubernetes.io/managed-by").empty()) {
    step.policy.fields.ignored.push_back(field_path("metadata.labels") / "app.kubernetes.io/managed-by");
  }
}

}  // namespace

void leave_alone_as_annotated(plan::DesiredState& want) {
  for (const Object& manifest : want.manifests) {
    const bool exists = kapp_annotation(manifest, "exists") != nullptr;
    if (exists) want.expected.insert(manifest.id());
    if (exists || kapp_annotation(manifest, "noop") != nullptr) want.untouched.insert(manifest.id());
  }
}

void stamp_as_annotated(plan::DesiredState& want, const plan::ClusterState& cluster, const Options& options) {
  for (Object& manifest : want.manifests) {
    if (manifest.annotations().empty()) continue;
    const ObjectId id = manifest.id();

    if (const std::string* nonce = kapp_annotation(manifest, "nonce")) {
      if (!nonce->empty()) want.problems.push_back(manifest.problem("kapp.k14s.io/nonce must be empty"));
      annotate(manifest, "kapp.k14s.io/nonce", std::to_string(options.now));
    }
    if (const std::string* text = kapp_annotation(manifest, "renew-duration")) {
      const auto period = parse_duration(*text);
      if (!period) {
        want.problems.push_back(
            manifest.problem("kapp.k14s.io/renew-duration is not a duration", "Write it like 30m or 24h."));
      }
      if (const Object* live = cluster.find(id); period && live != nullptr) {
        renew(manifest, *live, *period, now_of(options));
      }
    }
  }
}

void follow_strategies(plan::Plan& draft, const Config& config) {
  for (plan::Step& step : draft.steps) {
    if (step.leaves()) {
      follow_delete_strategy(step, draft.settings.kapp_label);
      continue;
    }
    if (!step.object.annotations().empty()) follow_write_strategies(draft, step);
    follow_field_rules(step, config);
    if (step.previous_owner && step.live) claim_from_other_tool(step, *step.live, *step.previous_owner);
  }
}

}  // namespace davit::compat
