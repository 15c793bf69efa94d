// Reads from the cluster what the planner asks for. It writes nothing.
#pragma once

#include "kube/client.hpp"
#include "plan/required_reads.hpp"

namespace davit::observe {

// All at once, but for the later dry runs.
void run_reads(kube::Client& client, const plan::RequiredReads& reads, plan::ClusterState& cluster);

}  // namespace davit::observe
