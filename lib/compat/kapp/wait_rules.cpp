#include "compat/kapp/wait_rules.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "compat/kapp/output_terms.hpp"
#include "health/conditions.hpp"
#include "kinds/names.hpp"

namespace davit::compat {
namespace {

health::Readiness by_conditions(const WaitRule& rule, const Json& body) {
  if (rule.must_be_observed && !health::observed(body)) return health::unobserved();
  if (rule.conditions.empty()) return health::ready();
  const auto found = [&](ConditionMatch::Means means) -> std::string {
    for (const ConditionMatch& wanted : rule.conditions) {
      for (const Json& each : list_at(body, "status.conditions")) {
        const bool current =
            !wanted.must_be_current || int_at(each, "observedGeneration") >= int_at(body, "metadata.generation");
        if (wanted.means == means && current && text_at(each, "type") == wanted.type &&
            text_at(each, "status") == wanted.status) {
          return health::Condition(body, wanted.type).text();
        }
      }
    }
    return "";
  };
  if (std::string text = found(ConditionMatch::Means::failure); !text.empty()) return health::failed(std::move(text));
  if (std::string text = found(ConditionMatch::Means::success); !text.empty()) return health::ready(std::move(text));
  const std::string unblocked = found(ConditionMatch::Means::unblocked);
  return {health::Readiness::State::pending, unblocked.empty() ? "no condition of its wait rule holds yet" : unblocked,
          !unblocked.empty()};
}

health::Readiness by_minimum(const Object& live, long long amount, bool percent) {
  health::Readiness usual = health::readiness(live);
  const Json& body = live.body();
  if (usual.state != health::Readiness::State::pending || !health::observed(body)) return usual;
  const long long replicas = std::max<long long>(1, int_at(body, "spec.replicas", 1));
  const long long wanted = std::clamp(percent ? replicas * std::min(amount, 100LL) / 100 : amount, 1LL, replicas);
  // Every old pod is taken to be available, so this never counts one as new.
  const long long old = int_at(body, "status.replicas") - int_at(body, "status.updatedReplicas");
  const long long available = std::max<long long>(0, int_at(body, "status.availableReplicas") - old);
  std::string detail = fmt::format("{} of the {} required available", available, wanted);
  return available >= wanted ? health::ready(std::move(detail)) : health::pending(std::move(detail));
}

void follow_minimum(plan::Plan& draft, plan::Step& step) {
  constexpr std::string_view name = "apps-v1-deployment-wait-minimum-replicas-available";
  const std::string* text = kapp_annotation(step.object, name);
  if (text == nullptr || !step.object.is(kinds::deployment)) return;
  const bool percent = text->ends_with('%');
  const long long amount = parse_integer(text->substr(0, text->size() - (percent ? 1 : 0))).value_or(-1);
  if (amount < 0) {
    draft.problems.push_back(
        step.object.problem(fmt::format("kapp.k14s.io/{} must be a number or a percentage", name)));
  }
  step.policy.readiness = [amount, percent](const Object& live) { return by_minimum(live, amount, percent); };
}

}  // namespace

const WaitRule* wait_rule_for(const Object& manifest, const Config& config) {
  for (const auto& [matches, rule] : config.waits) {
    if (matches(manifest)) return &rule;
  }
  return nullptr;
}

void follow_wait_rules(plan::Plan& draft, const Config& config, const Options& options) {
  for (plan::Step& step : draft.steps) {
    if (kapp_annotation(step.object, "disable-wait") != nullptr ||
        (options.ignore_failing_apis && step.object.is(kinds::api_service))) {
      step.policy.awaited = false;
    }
    step.policy.examines_pods = kapp_annotation(step.object, "disable-associated-resources-wait") == nullptr;
    if (step.leaves()) continue;
    follow_minimum(draft, step);
    if (const WaitRule* rule = wait_rule_for(step.object, config)) {
      step.policy.readiness = [copy = *rule](const Object& live) { return by_conditions(copy, live.body()); };
    }
  }
}

}  // namespace davit::compat
