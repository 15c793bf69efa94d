// The annotations by which a manifest tells kapp how to write an object, or to leave it alone.

#include <fmt/core.h>

#include "base/text.hpp"
#include "compat/kapp/annotations.hpp"
#include "compat/policy_readers.hpp"
#include "object/other_tools.hpp"

namespace davit::compat {
namespace {

void annotate(Object& manifest, const std::string& key, const std::string& value) {
  manifest.edit([&](Json& body) { set_field(body, field_path("metadata.annotations") / key, value); });
}

void renew(Object& manifest, const Object& live, Duration period, Timestamp now) {
  const std::string key = "kapp.k14s.io/last-renewed-time";
  const std::string& last = live.annotation(key);
  const auto since = parse_timestamp(last.empty() ? text_at(live.body(), "metadata.creationTimestamp") : last);
  const bool due = !since || now - *since >= period;
  if (due || !last.empty()) annotate(manifest, key, due ? format_timestamp(now) : last);
}

// Empty if the object has no such annotation, or one with another value, which is reported.
std::string strategy_of(const Object& object, std::string_view name, const std::vector<std::string>& known,
                        const Context& context) {
  const std::string* value = kapp_annotation(object, name);
  if (value == nullptr || value->empty() || is_among(*value, known)) return value == nullptr ? "" : *value;
  context.complain(object, fmt::format("kapp.k14s.io/{}: there is no strategy \"{}\"", name, *value),
                   "Remove the annotation, or set it to " + join(known, " or ") + ".");
  return "";
}

void read_delete_strategy(plan::Policy& policy, const Object& live, const std::string& kapp_label) {
  // This counts only if it is orphaned, which the planner may yet decide.

  if (has_label(live, kapp_label)) {
    policy.on_orphan.labels = {{kapp_label.substr(0, kapp_label.find('=')), std::nullopt},
                               {"kapp.k14s.io/orphaned", ""}};
  }
}

}  // namespace

void read_exists_and_noop(plan::Desired& desired) {
  if (kapp_annotation(desired.manifest, "noop") != nullptr) desired.policy.manage = plan::Manage::leave;
  if (kapp_annotation(desired.manifest, "exists") == nullptr) return;
  desired.policy.manage = plan::Manage::await;
  if (!desired.manifest.is(kinds::crd)) return;
  // The manifest of a CRD that someone else is to make need only name its versions.
  desired.manifest.edit([](Json& body) {
    for (const FieldPath& field : expand(body, field_path("spec.versions[].served"))) set_field(body, field, true);
  });
}

void stamp_nonces(plan::DesiredState& want, const plan::ClusterState& cluster) {
  for (plan::Desired& each : want.objects) {
    Object& manifest = each.manifest;
    if (const std::string* nonce = kapp_annotation(manifest, "nonce")) {
      if (!nonce->empty())
        want.findings.error(plan::Code::invalid_manifest, manifest, "kapp.k14s.io/nonce must be empty");
      annotate(manifest, "kapp.k14s.io/nonce", std::to_string(want.options.now));
    }
    const std::string* text = kapp_annotation(manifest, "renew-duration");
    if (text == nullptr) continue;
    const auto period = parse_duration(*text);
    if (!period) {
      want.findings.error(plan::Code::invalid_manifest, manifest, "kapp.k14s.io/renew-duration is not a duration",
                          "Write it like 30m or 24h.");
    } else if (const Object* live = cluster.find(manifest.id())) {
      renew(manifest, *live, *period, want.options.time());
    }
  }
}

void read_strategies(plan::Policy& policy, const Object& object, const Context& context) {
  if (context.leaving) {
    read_delete_strategy(policy, object, context.settings.kapp_label);
    return;
  }
  if (!object.annotations().empty()) {
    strategy_of(object, "create-strategy", {"fallback-on-update", "fallback-on-update-or-noop"}, context);
    strategy_of(object, "delete-strategy", {"orphan"}, context);
    const std::string update =
        strategy_of(object, "update-strategy", {"fallback-on-replace", "always-replace", "skip"}, context);
    policy.update = plan::update_strategy_named(update).value_or(plan::UpdateStrategy::update);
  }
  const Config& config = context.config;
  policy.fields = {matching(config.rebases, object), matching(config.masks, object), matching(config.ignored, object)};
  policy.ignored_drift = matching(config.ignored_drift, object);
  // secretgen-controller fills in a placeholder pull Secret.
  if (object.is(kinds::secret) && object.annotations().contains("secretgen.carvel.dev/image-pull-secret") &&
      kapp_annotation(object, "disable-default-secretgen-rebase-rules") == nullptr) {
    policy.fields.rebases.insert(policy.fields.rebases.begin(), {field_path("data") / ".dockerconfigjson"});
  }
}

}  // namespace davit::compat
