// The second half of planning: completes a draft, once the snapshot holds the answers to its questions.
#pragma once

#include <vector>

#include "graph/resolve.hpp"
#include "plan/plan.hpp"
#include "plan/required_reads.hpp"

namespace davit::plan {

// `declared` are ordering rules between the draft's steps, from the annotations of other tools.
Plan make_plan(Plan draft, const DesiredState& want, const ClusterState& cluster,
               std::vector<graph::Rule> declared = {});

// The CRDs that would tell whether a resource that others wait for is going to report on itself.
std::vector<Lookup> definitions_to_read(const Plan& plan, const ClusterState& cluster);

// Decides which steps wait, and for what. make_plan does so; it is done again once those CRDs have been read.
void decide_waits(Plan& plan, const ClusterState& cluster);

}  // namespace davit::plan
