// kapp's change-group and change-rule annotations, and their bindings in a Config, translated into ordering rules
// between the steps of a plan.
#pragma once

#include <vector>

#include "compat/kapp/config.hpp"
#include "graph/resolve.hpp"
#include "plan/plan.hpp"

namespace davit::compat {

// A malformed annotation in a manifest adds to the draft's problems. On a live object it only adds a warning, since
// nothing in the manifests could put it right.
std::vector<graph::Rule> change_rules(plan::Plan& draft, const Config& config);

}  // namespace davit::compat
