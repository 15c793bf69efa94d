// What must not be deleted after all. Each guard turns deletes into releases, or stops the plan.
#pragma once

#include "plan/plan.hpp"

namespace davit::plan {

void spare_what_must_stay(Plan& plan, const DesiredState& want, const ClusterState& cluster);

}  // namespace davit::plan
