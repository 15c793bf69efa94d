// Ownership and adoption: whose each object is, and so what is to be done with it.
#pragma once

#include "graph/dag.hpp"
#include "plan/desired_state.hpp"
#include "plan/draft.hpp"

namespace davit::plan {

// Takes the app's id from its marked objects when its record is missing: an earlier run was cut short before it
// made the record, or the record was deleted.
void recover_app(const AppName& app, ClusterState& cluster);

// For a CRD from crds/ that someone else has made or changed.
Candidate left_to_others(PlannedObject planned, Draft& draft);

// No hook that depends on changes runs in it.
Draft classify(const DesiredState& want, const ClusterState& cluster);
// Makes those run, and returns them.
graph::Nodes add_due_hooks(Draft& draft, const DesiredState& want, const ClusterState& cluster);

}  // namespace davit::plan
