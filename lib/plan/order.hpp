// Puts the steps of a plan in order: applies by what they need, deletes in reverse, and the two against each other.
#pragma once

#include <vector>

#include "graph/resolve.hpp"
#include "plan/plan.hpp"

namespace davit::plan {

// `declared` are further rules between steps, from the annotations of other tools.
void put_in_order(Plan& plan, const DesiredState& want, std::vector<graph::Rule> declared);

// The object of each step: manifests for what stays, live objects for what leaves.
Objects objects_of(const Plan& plan);

}  // namespace davit::plan
