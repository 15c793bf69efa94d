// Finds the apps of a run: those of the file, and those that the stack's records list although the file no longer does.
#pragma once

#include "stack/plan.hpp"

namespace davit::stack {

// Fills in the records and the apps, once the connections are there. Waits for a run of the stack that is under way.
void find_apps(Plan& plan, Reporter& out);

// Once the apps' own records have been read: reports one that is another stack's, and lets go of one that has left for
// it.
void check_claims(Plan& plan);

// Reports the targets that are needed, not selected and not deployed.
void check_needed_targets(Plan& plan);

}  // namespace davit::stack
