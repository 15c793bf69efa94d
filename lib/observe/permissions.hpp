// Asks, before the first write, whether the caller may do all that a plan takes.
#pragma once

#include "kube/client.hpp"
#include "plan/plan.hpp"

namespace davit::observe {

// For an administrator, this one request is the whole check.
void ask_if_administrator(kube::Batch& batch, plan::ClusterState& cluster);

// Also false if the server will not say.
void ask_if_allowed_everywhere(kube::Batch& batch, const rbac::Right& right, std::function<void(bool)> done);

void read_missing_rights(kube::Client& client, const plan::Plan& plan, plan::ClusterState& cluster);

}  // namespace davit::observe
