// The conversation that deploy, diff and delete share: the plan, the question, progress and the last word.
#pragma once

#include "command.hpp"
#include "plan/intent.hpp"

namespace davit::cli {

int run_change(const Arguments& arguments, plan::Goal goal, const Console& console);

}  // namespace davit::cli
