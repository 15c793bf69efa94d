// Which steps of a plan are waited for, and for what.
#pragma once

#include "plan/plan.hpp"
#include "plan/required_reads.hpp"

namespace davit::plan {

// The CRDs that would tell whether a resource that others wait for is going to report on itself.
std::vector<Lookup> definitions_to_read(const Plan& plan, const ClusterState& cluster);

// Those CRDs must have been read.
void decide_waits(Plan& plan, const ClusterState& cluster);

}  // namespace davit::plan
