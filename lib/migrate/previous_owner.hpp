// Which objects without davit's marks are the app's all the same. It is the one door for kapp's and Helm's state.
#pragma once

#include "observe/app_state.hpp"
#include "plan/desired_state.hpp"

namespace davit::migrate {

// Adds to the inventory what kapp has of the app, reads that, and notes each object's previous owner.
void find_previous_owners(kube::Client& client, const observe::AppState& app, plan::DesiredState& want,
                          plan::ClusterState& cluster);

// The last of that alone: the objects that the options take from their owners, and those that an earlier run entered
// in the inventory but did not get to.
void note_previous_owners(const plan::DesiredState& want, plan::ClusterState& cluster);

}  // namespace davit::migrate
