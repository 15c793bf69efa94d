// A plan in the words that scripts read from kapp's output.
#pragma once

#include "plan/plan.hpp"

namespace davit::compat {

// "create", "update", "delete", "exists" or nothing.
std::string_view op_of(const plan::Step& step);
// "reconcile", "delete" or nothing.
std::string_view wait_of(const plan::Step& step);
// Whether kapp's table of changes would have a row for it.
bool has_row(const plan::Step& step);
// The two lines under that table.
std::vector<std::string> notes_of(const plan::Plan& plan);
// What app-change list says of a run.
std::string description_of(const plan::Plan& plan);

}  // namespace davit::compat
