// A plan as text.
#pragma once

#include "render/impact.hpp"
#include "render/text.hpp"

namespace davit::render {

struct PlanLayout {
  bool in_full = false;
  std::size_t context = 2;
  std::size_t width = 100;
  bool is_of_stack = false;  // The app has a line of its own, which has the counts.
};

// The plan's outline, in which new objects are counted by kind if there are many. With `in_full`, a line for each step
// that writes, with every change and all of each new object.
void print_plan(std::ostream& out, const plan::Plan& plan, const PlanLayout& layout, Style style);

// The same without the plan's notes. Returns whether objects were counted by kind.
bool print_rows(std::ostream& out, const plan::Plan& plan, const PlanLayout& layout, Style style);

// Nothing if there are no lines.
void print_impact(std::ostream& out, const std::vector<ImpactLine>& lines, std::size_t width, Style style);
void print_impact(std::ostream& out, const plan::Plan& plan, const PlanLayout& layout, Style style);

Colour colour_of(plan::Action action);

}  // namespace davit::render
