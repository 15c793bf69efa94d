// Helm's hooks, as they stand in the output of helm template.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/resolve.hpp"
#include "plan/plan.hpp"

namespace davit::compat {

enum class HookPhase : std::uint8_t { none, install, upgrade };

bool is_hook(const Object& object);

// Takes out those for tests, deletes and rollbacks, with one warning that names them.
void drop_other_hooks(Objects& documents, Diagnostics& warnings);

// Leaves alone the hooks that are not of this phase.
void rest_hooks(plan::DesiredState& want, HookPhase phase);

// Makes the others run anew, and remembers all of them. With `notes_resting`, a resting hook counts as seen.
void run_hooks(plan::Plan& draft, const plan::ClusterState& cluster, HookPhase phase, bool notes_resting);

// Whether `plan`, made with every hook resting, changes something, or finds an upgrade hook that is new, changed or
// unfinished. `last_succeeded` is of the app's last run.
bool calls_for_upgrade_hooks(const plan::Plan& plan, const plan::ClusterState& cluster, bool last_succeeded);

std::vector<graph::Rule> hook_order(const plan::Plan& draft, HookPhase phase);

}  // namespace davit::compat
