// Makes a plan of a draft, once the cluster has answered its reads: delete protection, order and operations.
#pragma once

#include "plan/draft.hpp"
#include "plan/plan.hpp"

namespace davit::plan {

Plan build_plan(Draft draft, const ClusterState& cluster);

}  // namespace davit::plan
