// The annotations by which a manifest tells kapp or Helm how to write an object, or to leave it alone.
#pragma once

#include "compat/kapp/config.hpp"
#include "compat/options.hpp"
#include "plan/plan.hpp"

namespace davit::compat {

// Before the draft: exists and noop, then nonce and renew-duration.
void leave_alone_as_annotated(plan::DesiredState& want);
void stamp_as_annotated(plan::DesiredState& want, const plan::ClusterState& cluster, const Options& options);

// The strategies, the Config's rules for fields, and what taking an object from another tool involves.
void follow_strategies(plan::Plan& draft, const Config& config);

}  // namespace davit::compat
