// Which hooks run, and how.
#pragma once

#include "plan/desired_state.hpp"
#include "plan/draft.hpp"

namespace davit::plan {

// Settles whether a deploy is an install or an upgrade, and leaves alone the hooks that are for neither.
void choose_hook_phase(DesiredState& want, const ClusterState& cluster);

// Whether something else changes, or an upgrade hook is new, changed or unfinished. The draft's dry runs must be done.
bool upgrade_hooks_are_due(const Draft& draft, const DesiredState& want, const ClusterState& cluster);

// Makes it run anew.
Candidate as_running_hook(Candidate candidate, Hook hook, HookPhase phase);

// Such as "pre-install hook".
std::string hook_name(const Hook& hook, HookPhase phase);

}  // namespace davit::plan
