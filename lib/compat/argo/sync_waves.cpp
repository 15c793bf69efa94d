#include "compat/argo/sync_waves.hpp"

#include <map>

#include <fmt/core.h>

#include "base/text.hpp"

namespace davit::compat {

std::vector<graph::Rule> wave_order(plan::Plan& draft) {
  constexpr std::string_view annotation = "argocd.argoproj.io/sync-wave";
  std::map<std::pair<bool, long long>, std::vector<graph::Node>> waves;
  for (graph::Node node = 0; node < draft.steps.size(); ++node) {
    const plan::Step& step = draft.steps[node];
    const std::string_view text = trim(step.object.annotation(annotation));
    const auto wave = text.empty() ? 0 : parse_integer(text.substr(text.starts_with('+') ? 1 : 0));
    if (!wave && !step.leaves()) {
      draft.problems.push_back(step.object.problem(fmt::format("{} must be a whole number", annotation)));
    }
    if (!step.is_other_tools_record()) waves[{step.leaves(), wave.value_or(0)}].push_back(node);
  }
  std::vector<graph::Rule> rules;
  for (auto lower_wave = waves.begin(); lower_wave != waves.end() && std::next(lower_wave) != waves.end();
       ++lower_wave) {
    const auto& [place, nodes] = *std::next(lower_wave);
    if (place.first != lower_wave->first.first) continue;
    graph::Rule rule{lower_wave->second, nodes, graph::Need::settled, graph::Strength::inferred,
                     fmt::format("sync wave {}", place.second)};
    if (place.first) std::swap(rule.first, rule.then);
    rules.push_back(std::move(rule));
  }
  return rules;
}

}  // namespace davit::compat
