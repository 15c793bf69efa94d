// Replicas belong to an autoscaler when there is one.
#pragma once

#include "plan/required_reads.hpp"

namespace davit::plan {

// The autoscalers to list, if applying it could change its replicas.
std::vector<ListRequest> autoscalers_to_list(const Candidate& candidate, const Discovery& discovery);

// Marks the candidates whose object an autoscaler of the manifests or of the cluster scales.
void note_autoscalers(Draft& draft, const ClusterState& cluster);

}  // namespace davit::plan
