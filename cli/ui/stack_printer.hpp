// What is printed of a stack before and after it runs: the one plan, the question, and how it ended.
#pragma once

#include "stack/commit.hpp"
#include "ui/console.hpp"

namespace davit::cli {

bool changes_objects(const stack::Plan& plan);
// "2 of 5 apps to change: 3 to create, 1 to delete".
std::string summary_of(const stack::Plan& plan);

// `errors` are those that keep the plan from running. They are printed too.
void print_plan(const stack::Plan& plan, bool asks, const Diagnostics& errors, const DisplayOptions& options,
                Console& console);

// Returns whether all went well.
bool print_outcome(const stack::Plan& plan, const stack::Outcome& outcome, Duration elapsed, Console& console);

// `outcome` is null if the plan has not run.
Json stack_json(const stack::Plan& plan, const stack::Outcome* outcome);

}  // namespace davit::cli
