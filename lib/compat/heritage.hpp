// Which objects without davit's marks are the app's all the same, judged from the marks of other tools.
#pragma once

#include "compat/options.hpp"
#include "plan/intent.hpp"
#include "plan/snapshot.hpp"

namespace davit::compat {

// Adds to `snapshot.inherited` the objects that the options take from their owners, and those that an earlier run
// entered in the inventory but did not get to.
void note_heritage(const plan::Intent& intent, const Options& options, plan::Snapshot& snapshot);

}  // namespace davit::compat
