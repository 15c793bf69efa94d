// From an app's entry in the stack file to its request.
#pragma once

#include "stack/plan.hpp"

namespace davit::stack {

// Without its documents.
deploy::Request request_of(const Entry& entry, const Options& options);

// Reads the entry's source into the request. What it warns of goes to the request's findings.
void load_source(const Stack& stack, const Entry& entry, const Options& options, deploy::Request& request);

}  // namespace davit::stack
