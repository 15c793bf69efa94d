#include "apply/outcome.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/workloads.hpp"

namespace davit::apply {

bool Outcome::complete() const {
  return failures.empty() &&
         std::ranges::all_of(steps, [](const StepResult& step) { return step.state == State::settled; });
}

plan::Inventory inventory_after(const plan::Plan& plan, const Outcome& outcome) {
  plan::Inventory inventory = plan.inventory;
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    const plan::Step& step = plan.steps[i];
    if (step.policy.manage == plan::Manage::create) continue;
    if (const auto& entry = outcome.steps[i].entry) inventory[step.id()].renew(*entry);
    if (step.running_hook() != nullptr && plan.options.goal != plan::Goal::deploy) {
      if (step.goes_with_app && outcome.steps[i].hook_is_gone) inventory.erase(step.id());
      if (!step.goes_with_app) inventory[step.id()].finished = step.marks.digest;
      continue;
    }
    // Until its last run has succeeded, a hook has not.
    if (step.is_later_run) inventory[step.id()].finished.clear();
    if (outcome.steps[i].state != State::settled) continue;
    if (step.upgrade.has(plan::Substep::Kind::recreate)) inventory[step.id()].copied = false;
    for (const ObjectId& id : step.upgrade.adopts) inventory.erase(id);
    if (step.leaves() && !outcome.steps[i].lingers) inventory.erase(step.id());
    // Without waiting, nobody has seen whether it succeeded.
    if (step.policy.awaited && !step.leaves() && step.action() != plan::Action::skip &&
        step.action() != plan::Action::await &&
        (step.policy.is_hook_of(plan.hook_phase) || kinds::deletes_itself(step.object))) {
      inventory[step.id()].finished = step.marks.digest;
    }
  }
  return inventory;
}

std::string summary(const plan::Plan& plan, const Outcome& outcome) {
  std::map<plan::Action, std::size_t> done;
  std::map<std::string_view, std::size_t> undone;
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    const StepResult& result = outcome.steps[i];
    if (result.state == State::failed) {
      ++undone["failed"];
    } else if (result.state == State::settled && result.lingers) {
      ++undone["being deleted"];
    } else if (result.state == State::settled || !plan.steps[i].writes()) {
      ++done[result.action];
    } else {
      ++undone[result.state == State::blocked ? "not started" : "under way"];
    }
  }
  std::vector<std::string> parts;
  parts.reserve(done.size() + undone.size());
  for (const auto& [action, count] : done) parts.push_back(fmt::format("{} {}", count, plan::name_of(action, true)));
  for (const auto& [what, count] : undone) parts.push_back(fmt::format("{} {}", count, what));
  return parts.empty() ? "no objects" : join(parts, ", ");
}

}  // namespace davit::apply
