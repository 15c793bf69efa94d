// Reads objects by name: with one request for each kind, or for each kind and namespace, where that is allowed and
// cheaper than one for each object.
#pragma once

#include "kube/client.hpp"
#include "plan/required_reads.hpp"

namespace davit::observe {

void look_up(kube::Batch& batch, const std::vector<plan::Lookup>& lookups, plan::ClusterState& cluster);

}  // namespace davit::observe
