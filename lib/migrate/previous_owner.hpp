// Which objects without davit's marks are the app's all the same, judged from the marks of other tools.
#pragma once

#include "compat/options.hpp"
#include "plan/cluster_state.hpp"
#include "plan/desired_state.hpp"

namespace davit::migrate {

// Adds to `cluster.inherited` the objects that the options take from their owners, and those that an earlier run
// entered in the inventory but did not get to.
void note_previous_owners(const plan::DesiredState& want, const compat::Options& options, plan::ClusterState& cluster);

}  // namespace davit::migrate
