// Tells what a plan does to the links between accounts and cloud IAM.
#pragma once

#include "plan/plan.hpp"

namespace davit::plan {

// Notes the links that an adopted account keeps, and warns of the workloads that need a restart to see a new one.
void note_iam_links(Plan& plan, const ClusterState& cluster);

}  // namespace davit::plan
