// Argo CD's hooks.
#pragma once

#include "plan/policy.hpp"

namespace davit::compat {

// Nothing if the object is none. One that is to be skipped, or names no event that Argo CD has, has no events.
std::optional<plan::Hook> argo_hook_in(const Object& object);
bool is_skipped_by_argo(const Object& object);

}  // namespace davit::compat
