// Asks the server what it serves, and who the caller is.
#pragma once

#include "kube/client.hpp"
#include "object/discovery.hpp"

namespace davit::kube {

// Fills `discovery` by the time the batch is done. Aggregated discovery takes one round trip; without it, two.
void discover(Batch& batch, Discovery& discovery);

// Adds what one reply of aggregated discovery holds.
void read_aggregated(const Json& list, Discovery& discovery);

// Servers before 1.28 cannot be asked; then it is what the credentials claim.
void identify_caller(Batch& batch, std::optional<rbac::Principal>& caller);

}  // namespace davit::kube
