// A plan as text.
#pragma once

#include "plan/plan.hpp"
#include "render/text.hpp"

namespace davit::render {

struct PlanLayout {
  bool in_full = false;
  std::size_t context = 2;
  std::size_t width = 100;  // For the counts of a folded plan.
};

// One line for each step that writes, in the order in which they can run. With `in_full` every change is shown, and
// all of each new object. Otherwise only the first few changes of each update are, and an action that has many steps
// is folded into counts by kind, unless it takes something away.
void print_plan(std::ostream& out, const plan::Plan& plan, const PlanLayout& layout, Style style);

Colour colour_of(plan::Action action);

}  // namespace davit::render
