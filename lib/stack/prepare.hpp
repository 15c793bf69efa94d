// From a stack file to a checked plan for all its apps, in stages that each return a value. It never writes.
#pragma once

#include "stack/plan.hpp"

namespace davit::stack {

// Throws if a target cannot be read. Other errors are in the plan.
Plan prepare(const Stack& stack, const Options& options, const Listener& out);

// The plan's own, and its apps'.
Diagnostics errors_of(const Plan& plan);

// What exceeds --fail-on, or --max-deletes for all the apps together.
Diagnostics exceeded_thresholds(const Plan& plan);

}  // namespace davit::stack
