// A plan as text.
#pragma once

#include <iosfwd>

#include "plan/plan.hpp"
#include "render/text.hpp"

namespace davit::render {

// One line for each step that writes, in the order in which they can run. With `in_full` every change is shown, and
// all of each new object; otherwise the first few changes of each update.
void print_plan(std::ostream& out, const plan::Plan& plan, bool in_full, Style style);

// The namespace that goes without saying in the names of a plan's objects.
std::string usual_namespace(const plan::Plan& plan);

Colour colour_of(plan::Action action);

}  // namespace davit::render
