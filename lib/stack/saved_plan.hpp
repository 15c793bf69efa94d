// The saved plan of a stack: its file and selection, and the saved plan of each app. docs/state.md describes the form.
#pragma once

#include "stack/plan.hpp"

namespace davit::stack {

bool is_saved_stack_plan(const Json& stored);

// The text holds the values of Secrets.
std::string save_plan(const Plan& plan);

// Gives `options` the selection and the apps' plans. Throws if it is damaged, or of a newer format.
Stack load_plan(Json stored, const std::string& file, Options& options);

// What load_plan() has read, only to be shown.
Plan as_saved(const Stack& stack, const Options& options);

// Throws unless each target leads where it did.
void require_same_clusters(const Stack& stack, const Options& options, const std::string& file);

}  // namespace davit::stack
