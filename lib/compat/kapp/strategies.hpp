// The annotations by which a manifest tells kapp or Helm how to write an object, or to leave it alone.
#pragma once

#include "compat/policy_readers.hpp"
#include "plan/cluster_state.hpp"

namespace davit::compat {

void read_exists_and_noop(plan::Desired& desired);

// nonce and renew-duration.
void stamp_nonces(plan::DesiredState& want, const plan::ClusterState& cluster);

// With the Config's rules for fields.
void read_strategies(plan::Policy& policy, const Object& object, const Context& context);

}  // namespace davit::compat
