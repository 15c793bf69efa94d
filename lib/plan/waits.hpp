// Which steps of a plan are waited for, and for what.
#pragma once

#include "plan/plan.hpp"
#include "plan/required_reads.hpp"

namespace davit::plan {

// Asks for what would tell whether the resources without a status are going to get one: CRDs, and others of their
// kinds.
void ask_about_waits(const Plan& plan, const ClusterState& cluster);

// The reads of ask_about_waits() must have been made.
void decide_waits(Plan& plan, const ClusterState& cluster);

}  // namespace davit::plan
