#include "compat/readiness.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "compat/kapp/annotations.hpp"
#include "compat/policy_readers.hpp"
#include "kinds/names.hpp"
#include "manifest/field_lines.hpp"
#include "object/other_tools.hpp"

namespace davit::compat {
namespace {

// Such as "Wigdet" for the "Widget" of the input.
void warn_of_slips(const Object& document, const health::StatedRule& rule, const Objects& manifests,
                   plan::Findings& findings) {
  std::set<std::string> present;
  for (const Object& each : manifests) present.insert(each.id().kind + " of " + each.id().group);
  for (const std::string& kind : rule.kinds) {
    const std::string name = kind + " of " + rule.group;
    const std::string hint = present.contains(name) ? "" : did_you_mean(name, {present.begin(), present.end()});
    if (!hint.empty())
      findings.warn(plan::Code::no_effect, {"ReadinessRule: the input has no " + name, document.source(), hint});
  }
}

}  // namespace

void extract_readiness_rules(Objects& documents, Config& config, plan::DesiredState& want) {
  const auto is_own = [](const Object& each) { return each.id().group == health::rule_kind.group; };
  Json remembered = Json::object();
  for (const Object& document : documents) {
    if (!is_own(document)) continue;
    try {
      config.readiness.push_back(health::rule_in_document(document.body(), "the input's"));
      warn_of_slips(document, *config.readiness.back(), documents, want.findings);
      remembered["rules"].push_back(document.body());
    } catch (const health::BadRule& error) {
      want.findings.error(plan::Code::invalid_manifest,
                          {fmt::format("{}: {}", document.id().kind, error.what()),
                           manifest::FieldLines(document.source()).of(error.key), error.problems().front().hint});
    }
  }
  std::erase_if(documents, is_own);
  if (!config.wait_source.empty()) remembered["waitrules"] = config.wait_source;
  const std::string text = remembered.empty() ? "" : to_json(remembered);
  constexpr std::size_t most_bytes = std::size_t{64} * 1024;
  if (text.size() > most_bytes) {
    want.findings.error(plan::Code::invalid_manifest,
                        {"the readiness rules take more than the 64 KiB that the app's record has for them"});
  }
  // A patch is not the whole app, so it does not take away the rules of the rest.
  if (want.options.goal == plan::Goal::deploy && (!want.options.kapp.patch || !text.empty()))
    want.settings.readiness_rules = text;
}

Config remembered_readiness(const plan::Settings& settings) {
  const Json remembered = parse_json(settings.readiness_rules).value_or(Json());
  Objects documents{Object(
      Json{{"apiVersion", "kapp.k14s.io/v1alpha1"}, {"kind", "Config"}, {"waitRules", at(remembered, "waitrules")}})};
  for (const Json& each : list_at(remembered, "rules")) documents.emplace_back(each);
  plan::DesiredState want;
  Config config = extract_config(documents, want);
  extract_readiness_rules(documents, config, want);
  return config;
}

void read_wait_rules(plan::Policy& policy, const Object& object, const Context& context) {
  policy.awaited = context.options.wait && kapp_annotation(object, "disable-wait") == nullptr &&
                   !(context.options.kapp.ignore_failing_apis && object.is(kinds::api_service));
  policy.examines_pods = kapp_annotation(object, "disable-associated-resources-wait") == nullptr;
  if (context.leaving) return;

  constexpr std::string_view minimum = "apps-v1-deployment-wait-minimum-replicas-available";
  if (const std::string* text = object.is(kinds::deployment) ? kapp_annotation(object, minimum) : nullptr) {
    const bool percent = text->ends_with('%');
    const long long amount = parse_integer(text->substr(0, text->size() - (percent ? 1 : 0))).value_or(-1);
    if (amount < 0) context.complain(object, fmt::format("kapp.k14s.io/{} must be a number or a percentage", minimum));
    policy.health.otherwise = health::MinimumReplicas{amount, percent};
  }
  if (const auto rules = matching(context.config.waits, object); !rules.empty())
    policy.health.otherwise = rules.front();
}

void read_stated_rules(plan::Policy& policy, const Object& object, const Context& context) {
  if (context.leaving) return;
  try {
    policy.health.stated = health::rule_in_annotations(object);
  } catch (const health::BadRule& error) {
    context.findings.add(
        plan::Severity::error, plan::Code::invalid_manifest, object,
        FieldErrors{{"metadata.annotations." + error.key, error.what(), error.problems().front().hint}});
  }
  append(policy.health.stated, health::rules_for(object.id(), context.config.readiness));
}

plan::Policy waiting_policy(const Object& object, const Config& config, const plan::Options& options,
                            plan::Findings& findings) {
  const plan::Settings settings;
  const Context context{options, settings, config, findings};
  plan::Policy policy;
  read_wait_rules(policy, object, context);
  read_stated_rules(policy, object, context);
  if (is_hook(object.body()) && object.is(kinds::pod) && is_by_kind(policy.health))
    policy.health.otherwise = health::Completion{};
  return policy;
}

}  // namespace davit::compat
