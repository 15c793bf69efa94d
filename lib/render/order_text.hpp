// The order of a plan as text: each object, what it waits for, and why.
#pragma once

#include "plan/plan.hpp"
#include "render/text.hpp"

namespace davit::render {

void print_order(std::ostream& out, const plan::Plan& plan, Style style);

// Each object once, under the last of the objects that it waits for.
void print_tree(std::ostream& out, const plan::Plan& plan, Style style);

// All that one step waits for, and all that waits for it.
void print_why(std::ostream& out, const plan::Plan& plan, graph::Node node, Style style);

// How far a prerequisite must have come, as words to follow its name: " is ready".
std::string condition(const plan::Step& earlier, graph::Need need);

}  // namespace davit::render
