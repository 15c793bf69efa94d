// Argo CD's hooks.
#pragma once

#include "plan/desired_state.hpp"

namespace davit::compat {

// PreSync and PostSync become hooks of installs and upgrades, and Sync an ordinary object. Those for other moments are
// left alone, with one warning that names them. Helm's annotation wins where an object has both.
void read_argo_hooks(plan::DesiredState& want);

}  // namespace davit::compat
