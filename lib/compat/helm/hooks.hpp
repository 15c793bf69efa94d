// Helm's hooks, as they stand in the output of helm template.
#pragma once

#include "plan/finding.hpp"
#include "plan/policy.hpp"

namespace davit::compat {

// Nothing if the object is none.
std::optional<plan::Hook> hook_in(const Object& object);

// Takes out those for tests, deletes and rollbacks, with one warning that names them.
void drop_other_hooks(Objects& documents, plan::Findings& findings);

}  // namespace davit::compat
