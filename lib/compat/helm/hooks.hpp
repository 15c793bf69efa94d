// Helm's hooks, as they stand in a rendered chart.
#pragma once

#include "plan/policy.hpp"

namespace davit::compat {

// Nothing if the object is none. One that names no event that Helm has is a hook without events.
std::optional<plan::Hook> helm_hook_in(const Object& object);

}  // namespace davit::compat
