// Replicas belong to an autoscaler when there is one.
#pragma once

#include "plan/plan.hpp"
#include "plan/required_reads.hpp"

namespace davit::plan {

// The autoscalers to list, if applying the step could change its replicas.
std::vector<ListRequest> autoscaler_censuses(const Step& step, const Discovery& discovery);

// Marks the steps whose object an autoscaler of the manifests or of the cluster scales.
void note_autoscalers(Plan& draft, const ClusterState& cluster);

}  // namespace davit::plan
