// What stops a run that nobody watches, although its plan has no error.
#pragma once

#include "plan/plan.hpp"

namespace davit::checks {

// Why the plan may not run; none if it may.
Diagnostics exceeded_thresholds(const plan::Plan& plan, const plan::Thresholds& thresholds);

}  // namespace davit::checks
