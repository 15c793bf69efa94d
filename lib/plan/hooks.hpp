// Which hooks run, and how.
#pragma once

#include "plan/desired_state.hpp"
#include "plan/draft.hpp"

namespace davit::plan {

// Settles the phase, such as install or upgrade, and leaves alone the hooks that are not for it. Afterwards each name
// stands once among the objects.
void choose_hooks(DesiredState& want, const ClusterState& cluster);

// Whether the hooks of this phase run only if there is something to do.
inline bool depends_on_changes(HookPhase phase) { return phase == HookPhase::upgrade || phase == HookPhase::rollback; }
// For such a phase: whether something else changes, or a hook is new, changed or unfinished. The draft's dry runs must
// be done.
bool hooks_are_due(const Draft& draft, const DesiredState& want, const ClusterState& cluster);

// A candidate for each run of a hook. `candidate` is what it would be as an ordinary object.
std::vector<Candidate> runs_of(const Candidate& candidate, const Desired& desired, Findings& findings);

// Whether an unfinished delete has got past these hooks. What they need may be gone, so they do not run again.
bool has_ended(const Hook::Event& event, const Settings& settings);
// Whether the event comes without any files.
bool runs_from_revision(const Hook::Event& event);

// Whether it is a Job or a Pod, which has to be made anew to run again.
bool runs_once(const ObjectId& id);

constexpr std::string_view delete_without_hooks = "--no-hooks deletes the app without its hooks.";

// Such as "pre-install" or "test".
std::string name_of(const Hook::Event& event);
// Of one that runs, as its author spelt it: "pre-install hook" or "PreSync hook".
std::string name_of(const Hook& hook);

}  // namespace davit::plan
