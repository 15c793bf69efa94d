// Asks for what the planner needs to know of the cluster: at first, and once there is a draft.
#pragma once

#include "graph/dag.hpp"
#include "plan/desired_state.hpp"
#include "plan/draft.hpp"

namespace davit::plan {

// The objects of the manifests and of the inventory that have not been sought yet.
std::vector<Lookup> objects_to_read(const DesiredState& want, const ClusterState& cluster);

// The records of the other apps whose marks are on objects of the manifests.
void ask_about_owners(const DesiredState& want, const ClusterState& cluster);

// For the whole draft, or `only` for some manifests. Nothing for a draft that changes nothing and whose objects are
// ready.
void ask_about(const Draft& draft, const ClusterState& cluster, const graph::Nodes& only = {});

// Takes in the reads on which the later dry runs depend.
void refine(Draft& draft, const ClusterState& cluster);

}  // namespace davit::plan
