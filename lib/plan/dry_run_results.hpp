// Reads the server's dry runs into a plan: field changes, problems, and what cannot be judged yet.
#pragma once

#include "plan/plan.hpp"

namespace davit::plan {

// The plan must be in order, because a refusal may be due to a step that comes first.
void read_dry_runs(Plan& plan, const ClusterState& cluster);

}  // namespace davit::plan
