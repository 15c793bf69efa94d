// From a stack file to a checked plan for all its apps. It never writes.
#pragma once

#include "stack/plan.hpp"

namespace davit::stack {

// Throws if a target or a source cannot be read. Other errors are in the plan.
Plan prepare(Stack stack, Options options, Reporter& out);

// Its own and those of its apps.
Diagnostics errors_of(const Plan& plan);
// What passes --fail-on, or --max-deletes for all the apps together.
Diagnostics exceeded_thresholds(const Plan& plan);

}  // namespace davit::stack
