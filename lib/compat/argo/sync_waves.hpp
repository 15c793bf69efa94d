// Argo CD's sync waves, as ordering rules.
#pragma once

#include <vector>

#include "graph/resolve.hpp"
#include "plan/plan.hpp"

namespace davit::compat {

// Each wave is ready before the next is applied, and gone before the one before it is deleted.
std::vector<graph::Rule> wave_order(plan::Plan& draft);

}  // namespace davit::compat
