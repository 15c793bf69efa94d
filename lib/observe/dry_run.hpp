// Asks the server what it would make of a write.
#pragma once

#include "kube/client.hpp"
#include "plan/draft.hpp"

namespace davit::observe {

// Each has its result by the time the batch is done.
void dry_run(kube::Batch& batch, const plan::PlannedObject& planned, plan::DryRun& result);
// For an object whose Namespace does not exist yet. The server validates only in one that does.
void dry_run_in_other_namespace(kube::Batch& batch, const plan::PlannedObject& planned, plan::DryRun& result);

// Finds every fault of those manifests that the dry runs refused for not fitting their schema.
void find_field_errors(kube::Client& client, const std::vector<const plan::Candidate*>& candidates,
                       plan::ClusterState& cluster);

void try_write(kube::Batch& batch, const plan::Trial& trial, plan::Answer& result);

}  // namespace davit::observe
