// Makes the draft: what is to be done with each manifest, given whose its live object is.
#pragma once

#include "graph/dag.hpp"
#include "plan/desired_state.hpp"
#include "plan/draft.hpp"

namespace davit::plan {

// For a CRD from crds/ that someone else has made or changed.
Candidate left_to_others(PlannedObject planned, Draft& draft);

// No hook that depends on changes runs in it.
Draft classify(const DesiredState& want, const ClusterState& cluster);
// Makes those run, and returns them.
graph::Nodes add_due_hooks(Draft& draft, const DesiredState& want, const ClusterState& cluster);

}  // namespace davit::plan
