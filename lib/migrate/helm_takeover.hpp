// Ends a Helm release once the app has all of it, so that helm uninstall can no longer delete the app's objects.
#pragma once

#include "kube/client.hpp"
#include "plan/cluster_state.hpp"
#include "plan/desired_state.hpp"

namespace davit::migrate {

// Adds the records of such releases to the inventory, to be deleted. Others are remembered in the settings, with a
// warning that names what is still theirs. Returns the values that each has, by "namespace/name".
Json retire_helm_releases(kube::Client& client, plan::DesiredState& want, plan::ClusterState& cluster);

}  // namespace davit::migrate
