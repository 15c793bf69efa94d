// The impact of a plan, as lines for people to read.
#pragma once

#include "plan/plan.hpp"

namespace davit::render {

struct ImpactLine {
  std::string label;  // Such as "data loss".
  std::string text;
  plan::Severity severity{};
  std::string advice;
  bool is_list = false;  // Its text is names, between commas.
};

// The gravest first. All restarts share a line, and so do the rights and exposure that a first deploy brings. Unless
// `in_full`, only the first few of a kind are listed; but every loss of data is.
std::vector<ImpactLine> impact_lines(const plan::Plan& plan, bool in_full);

}  // namespace davit::render
