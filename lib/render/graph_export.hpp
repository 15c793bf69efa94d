// A plan's order as a drawing, in DOT or Mermaid. To stay readable it leaves out the edges that others imply, puts
// objects of a kind that have the same place into one box, and says in a caption what follows from namespaces.
#pragma once

#include <ostream>

#include "plan/plan.hpp"

namespace davit::render {

// With `focus`, only that step and its neighbours.
void print_dot(std::ostream& out, const plan::Plan& plan, std::optional<graph::Node> focus);
void print_mermaid(std::ostream& out, const plan::Plan& plan, std::optional<graph::Node> focus);

}  // namespace davit::render
