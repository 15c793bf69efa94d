#include "compat/strategies.hpp"

#include <fmt/core.h>

namespace davit::compat {
namespace {

void follow_delete_strategy(plan::Step& step) {
  for (const auto& [key, value] :
       {std::pair{"kapp.k14s.io/delete-strategy", "orphan"}, std::pair{"helm.sh/resource-policy", "keep"}}) {
    if (step.object.annotation(key) != value) continue;
    step.action = plan::Action::release;
    step.note = fmt::format("{}: {}", key, value);
  }
}

}  // namespace

void follow_strategies(plan::Plan& draft) {
  for (plan::Step& step : draft.steps) {
    if (step.action == plan::Action::remove) follow_delete_strategy(step);
    const std::string& strategy = step.object.annotation(plan::update_strategy_annotation);
    if (step.leaves() || strategy.empty()) continue;
    step.may_replace = strategy == plan::replace_strategy;
    if (step.may_replace) continue;
    draft.problems.push_back(
        step.object.problem(fmt::format("{}: davit has no strategy \"{}\"", plan::update_strategy_annotation, strategy),
                            fmt::format("Remove the annotation, or set it to {}.", plan::replace_strategy)));
  }
}

}  // namespace davit::compat
