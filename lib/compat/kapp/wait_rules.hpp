// kapp's wait rules and wait annotations, as readiness rules of single steps.
#pragma once

#include "compat/kapp/config.hpp"
#include "compat/options.hpp"
#include "plan/plan.hpp"

namespace davit::compat {

// Null if no rule of the Config matches.
const WaitRule* wait_rule_for(const Object& manifest, const Config& config);

void follow_wait_rules(plan::Plan& draft, const Config& config, const Options& options);

}  // namespace davit::compat
