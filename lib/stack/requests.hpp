// What each app is asked to do, given what the other apps of its stack do.
#pragma once

#include "stack/plan.hpp"

namespace davit::stack {

// In the positions of the apps. Without the plan's needs, only those for deleting are complete.
std::vector<deploy::Request> requests_of(const Plan& plan);

}  // namespace davit::stack
