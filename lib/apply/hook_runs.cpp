#include "apply/hook_runs.hpp"

namespace davit::apply {

HookRuns::HookRuns(const plan::Plan& plan) : plan_(plan) {
  for (graph::Node node = 0; node < plan.steps.size(); ++node) {
    if (const plan::Hook* hook = plan.steps[node].running_hook()) unfinished_[hook->when()].insert(node);
  }
}

bool HookRuns::succeeded(graph::Node step) {
  const plan::Hook* hook = plan_.steps[step].running_hook();
  if (hook == nullptr) return false;
  std::set<graph::Node>& rest = unfinished_[hook->when()];
  rest.erase(step);
  return rest.empty() && unfinished_.erase(hook->when()) > 0;
}

std::vector<HookRuns::Made> HookRuns::take_at_end_of(plan::Hook::When event) {
  return take([&](graph::Node node, const plan::Hook& hook) {
    return (hook.when() == event && !hook.is_of_argo && hook.deleted_on_success) ||
           (unfinished_.empty() && plan_.steps[node].goes_with_app);
  });
}

std::vector<HookRuns::Made> HookRuns::take_at_end_of_run(const Outcome& outcome) {
  return take([&](graph::Node node, const plan::Hook& hook) {
    const State state = outcome.steps[node].state;
    return (state == State::settled && hook.deleted_on_success) || (state == State::failed && hook.deleted_on_failure);
  });
}

std::vector<HookRuns::Made> HookRuns::take(const std::function<bool(graph::Node, const plan::Hook&)>& goes) {
  std::vector<Made> taken;
  for (auto& [id, each] : made_) {
    if (each.is_deleted || !goes(each.step, *plan_.steps[each.step].running_hook())) continue;
    each.is_deleted = true;
    taken.push_back(each);
  }
  return taken;
}

}  // namespace davit::apply
