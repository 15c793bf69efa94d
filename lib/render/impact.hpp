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

enum class Extent : std::uint8_t {
  brief,  // The first few of a kind, but every loss of data.
  every_finding,
  every_right,
};

// The gravest first. All restarts share a line, and so do the rights and exposure that a first deploy brings.
std::vector<ImpactLine> impact_lines(const plan::Plan& plan, Extent extent);

}  // namespace davit::render
