// Reads from the cluster what the planner asks for. It writes nothing.
#pragma once

#include <vector>

#include "kube/client.hpp"
#include "plan/required_reads.hpp"

namespace davit::observe {

// With one request for each kind, or for each kind and namespace, where that is allowed and cheaper than one for each
// object.
void look_up(kube::Batch& batch, const std::vector<plan::Lookup>& lookups, plan::ClusterState& cluster);
void look_up(kube::Client& client, const std::vector<plan::Lookup>& lookups, plan::ClusterState& cluster);

// Asks the draft's questions, refining it before the dry runs.
void answer(kube::Client& client, plan::Plan& draft, plan::ClusterState& cluster);

}  // namespace davit::observe
