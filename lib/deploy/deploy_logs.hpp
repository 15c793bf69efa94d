// Whose logs are shown during a deploy.
#pragma once

#include "plan/plan.hpp"
#include "status/logs.hpp"

namespace davit::deploy {

// The pods that a plan's workloads ask for with kapp.k14s.io/deploy-logs; with `all`, every one.
status::LogChoice pods_to_show(const plan::Plan& plan, bool all);

}  // namespace davit::deploy
