#include "health/rule.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "health/conditions.hpp"
#include "kinds/names.hpp"

namespace davit::health {
namespace {

Readiness by_conditions(const ByConditions& rule, const Json& body) {
  if (rule.must_be_observed && !observed(body)) return unobserved();
  if (rule.conditions.empty()) return ready();
  const auto found = [&](ConditionMatch::Means means) -> std::string {
    for (const ConditionMatch& wanted : rule.conditions) {
      for (const Json& each : list_at(body, "status.conditions")) {
        const bool current =
            !wanted.must_be_current || int_at(each, "observedGeneration") >= int_at(body, "metadata.generation");
        if (wanted.means == means && current && text_at(each, "type") == wanted.type &&
            text_at(each, "status") == wanted.status) {
          return Condition(body, wanted.type).text();
        }
      }
    }
    return "";
  };
  if (std::string text = found(ConditionMatch::Means::failure); !text.empty()) return failed(std::move(text));
  if (std::string text = found(ConditionMatch::Means::success); !text.empty()) return ready(std::move(text));
  const std::string unblocked = found(ConditionMatch::Means::unblocked);
  return {Readiness::State::pending, unblocked.empty() ? "no condition of its wait rule holds yet" : unblocked,
          !unblocked.empty()};
}

Readiness by_completion(const Object& live) {
  Readiness usual = readiness(live);
  const std::string& phase = text_at(live.body(), "status.phase");
  if (!live.is(kinds::pod) && is_among(phase, {"Failed", "Error", "Inconclusive"}))
    return failed(join_filled({phase, text_at(live.body(), "status.message")}, ": "));
  const bool ended = is_among(phase, {"Succeeded", "Successful"}) || Condition(live.body(), "Complete").is_true();
  return !usual.ready() || ended ? usual : pending(usual.detail.empty() ? "running" : usual.detail);
}

Readiness by_minimum(const MinimumReplicas& rule, const Object& live) {
  const auto [amount, percent] = rule;
  Readiness usual = readiness(live);
  const Json& body = live.body();
  if (usual.state != Readiness::State::pending || !observed(body)) return usual;
  const long long replicas = std::max<long long>(1, int_at(body, "spec.replicas", 1));
  const long long wanted = std::clamp(percent ? replicas * std::min(amount, 100LL) / 100 : amount, 1LL, replicas);
  // Every old pod is taken to be available, so this never counts one as new.
  const long long old = int_at(body, "status.replicas") - int_at(body, "status.updatedReplicas");
  const long long available = std::max<long long>(0, int_at(body, "status.availableReplicas") - old);
  std::string detail = fmt::format("{} of the {} required available", available, wanted);
  return available >= wanted ? ready(std::move(detail)) : pending(std::move(detail));
}

}  // namespace

Readiness readiness_by(const Rule& rule, const Object& live) {
  if (live.terminating()) return readiness(live);
  if (auto stated = by_stated_rules(rule.stated, live)) return std::move(*stated);
  if (std::holds_alternative<Completion>(rule.otherwise)) return decided_by("the rule of hooks", by_completion(live));
  if (const auto* minimum = std::get_if<MinimumReplicas>(&rule.otherwise))
    return decided_by("kapp's minimum of replicas", by_minimum(*minimum, live));
  if (const auto* conditions = std::get_if<ByConditions>(&rule.otherwise))
    return decided_by("the Config's wait rule", by_conditions(*conditions, live.body()));
  return readiness(live);
}

}  // namespace davit::health
