// Reads a stack file and the files that it includes. docs/stack.schema.json says which keys there are.
#pragma once

#include "stack/stack.hpp"

namespace davit::stack {

// Throws all that is wrong with it, each with its line. `timeout` is for helmfile.
Stack read_stack(std::string bytes, const std::string& file, const GivenVariables& given = {},
                 Duration timeout = source::usual_render_timeout);

}  // namespace davit::stack
