// What stops a run that nobody watches, although its plan has no error.
#pragma once

#include "plan/plan.hpp"

namespace davit::checks {

struct Thresholds {
  std::set<plan::Code> fail_on;
  std::optional<std::size_t> max_deletes;
};

// Why the plan may not run; none if it may.
Diagnostics passed_thresholds(const plan::Plan& plan, const Thresholds& thresholds);

}  // namespace davit::checks
