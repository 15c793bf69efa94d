// kapp's versioned objects: each change makes a new object, NAME-ver-N, and whatever names it follows.
#pragma once

#include "compat/kapp/config.hpp"
#include "plan/cluster_state.hpp"

namespace davit::compat {

bool is_versioned(const Object& object);

// Renames the versioned manifests, rewrites the references to them, and retains the older versions that are to stay.
// `cluster` must hold all of each version that kapp wrote.
void name_versions(plan::DesiredState& want, const plan::ClusterState& cluster, const Config& config);

}  // namespace davit::compat
