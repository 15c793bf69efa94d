// The annotations by which a manifest asks kapp or Helm to replace an object, or to leave it behind.
#pragma once

#include "plan/plan.hpp"

namespace davit::compat {

void follow_strategies(plan::Plan& draft);

}  // namespace davit::compat
