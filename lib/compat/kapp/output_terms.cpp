#include "compat/kapp/output_terms.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace davit::compat {

std::string_view op_of(const plan::Step& step) {
  if (!step.writes()) return "";
  if (step.leaves()) return "delete";
  if (step.action() == plan::Action::await) return "exists";
  return step.action() == plan::Action::create ? "create" : "update";
}

std::string_view wait_of(const plan::Step& step) {
  if (!step.policy.awaited || step.action() == plan::Action::orphan || (!step.writes() && !step.wait)) return "";
  return step.leaves() ? "delete" : "reconcile";
}

bool has_row(const plan::Step& step) { return (step.writes() || step.wait) && !step.is_other_tools_record(); }

std::vector<std::string> notes_of(const plan::Plan& plan) {
  std::map<std::string_view, int> ops;
  std::map<std::string_view, int> waits;
  for (const plan::Step& step : plan.steps) {
    if (!has_row(step)) continue;
    ++ops[op_of(step)];
    ++waits[wait_of(step)];
  }
  return {fmt::format("Op:      {} create, {} delete, {} update, {} noop, {} exists", +ops["create"], +ops["delete"],
                      +ops["update"], +ops[""], +ops["exists"]),
          fmt::format("Wait to: {} reconcile, {} delete, {} noop", +waits["reconcile"], +waits["delete"], +waits[""])};
}

std::string description_of(const plan::Plan& plan) {
  if (plan.options.goal != plan::Goal::deploy) return "delete";
  return "update: " + replace_all(join(notes_of(plan), " / "), "      ", " ");
}

}  // namespace davit::compat
