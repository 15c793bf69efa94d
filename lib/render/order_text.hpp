// The order of a plan as text: each object, what it waits for, and why.
#pragma once

#include <iosfwd>

#include "plan/plan.hpp"
#include "render/text.hpp"

namespace davit::render {

void print_order(std::ostream& out, const plan::Plan& plan, Style style);

// The inferred edges that were left out because they would have closed a cycle. Only those that affect a write.
Diagnostics dropped_edges(const plan::Plan& plan);

}  // namespace davit::render
