// Decides the order among the apps of a stack, which apps a selection takes, and what the record is to remember.
#pragma once

#include "stack/plan.hpp"

namespace davit::stack {

// Fills in each app's needs, and the order of the deletes. Adds the needs to the selection if that asks for them, and
// reports loops, needs that are not deployed, and deletes of what is still needed.
Relations relate_apps(Plan& plan, StackRecord& record);

// Whether its last run succeeded. The record may be null.
bool is_deployed(const state::Record* record);

plan::Members members_after(const Plan& plan, const StackRecord& record);

// Once the apps have their plans.
void order_steps(Plan& plan);

// A plan with a step for each selected app, as the kind App, to be shown like any other order.
plan::Plan order_as_plan(const Plan& plan, bool of_delete);

}  // namespace davit::stack
