// Makes a cluster's state what it will be once the other apps of a stack have had their turn.
#pragma once

#include "plan/desired_state.hpp"

namespace davit::plan {

// Once the app's own objects have been read: adds what is coming, and settles what moves in or has moved out.
void expect_rest_of_stack(DesiredState& want, ClusterState& cluster);

// After any further read: takes out what will have gone.
void forget_departures(ClusterState& cluster);

}  // namespace davit::plan
