// Decides which app of a stack has which object: the Namespaces, what two apps define, and what moves.
#pragma once

#include "stack/plan.hpp"

namespace davit::stack {

// The Namespaces of the record and of its apps, whose state share_objects() needs.
std::set<std::string> namespaces_of(const Plan& plan, const StackRecord& record);

// Gives the stack's own app its documents, and tells each app what is elsewhere and what moves in.
void share_objects(Plan& plan, StackRecord& record);

// Once it is known which apps are selected: leaves the stack's own app those Namespaces that this run is to make, and
// keeps it from pruning those that are still in use.
void choose_namespaces(Plan& plan, StackRecord& record);

}  // namespace davit::stack
