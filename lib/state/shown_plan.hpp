// What a saved plan showed when it was made, masked as it was then. It is kept for when the cluster has moved on.
#pragma once

#include "plan/plan.hpp"

namespace davit::state {

Json encode_shown(const plan::Plan& plan);
plan::Plan decode_shown(const Json& stored, const plan::Options& options);

}  // namespace davit::state
