// A change reaches a target only after the targets that it needs have it.
#pragma once

#include "stack/plan.hpp"

namespace davit::stack {

// For the targets that are needed and not in the run, each of which is planned to see what is pending there. A preview
// only warns.
Promotion check_promotion(const Plan& plan, const Listener& out);

}  // namespace davit::stack
