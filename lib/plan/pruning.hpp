// The part of a draft that leaves the app: what a delete names, and what the manifests no longer have.
#pragma once

#include "plan/desired_state.hpp"
#include "plan/draft.hpp"

namespace davit::plan {

void add_leaving(const Object& named, const DesiredState& want, const ClusterState& cluster, Draft& draft);
// For each object of the app's inventory that the draft's lacks.
void add_pruned(const DesiredState& want, const ClusterState& cluster, Draft& draft);
// Another tool's record stays with what a filter leaves out, since the record is what finds that.
void drop_filtered_deletes(Draft& draft);

void cannot_read(Findings& findings, const Object& object, const ApiError& error);

}  // namespace davit::plan
