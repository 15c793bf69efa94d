// The impact of a plan, as lines for people to read.
#pragma once

#include "plan/plan.hpp"

namespace davit::render {

struct ImpactLine {
  std::string label;  // Such as "data loss".
  std::string text;
  plan::Severity severity{};
  std::string advice;
  bool is_list = false;  // Its text is names, between commas or, by app, semicolons.
};

enum class Extent : std::uint8_t {
  brief,  // The first few of a kind, but every loss of data.
  every_finding,
  every_right,
};

// One of several plans.
struct AppPlan {
  std::string name;
  std::string label;     // With its target, where there are several.
  std::string versions;  // Of its chart, such as "1.4.0 -> 1.5.0".
  const plan::Plan* plan = nullptr;
  bool lists_all = false;  // Its objects are shown however many there are.
};

// Each line names its app. Nothing is left out of the data that is lost, the rights and the exposure.
std::vector<ImpactLine> impact_lines(const std::vector<AppPlan>& apps, Extent extent);

// The gravest first. All restarts share a line, and so do the rights and exposure that a first deploy brings.
std::vector<ImpactLine> impact_lines(const plan::Plan& plan, Extent extent);

}  // namespace davit::render
