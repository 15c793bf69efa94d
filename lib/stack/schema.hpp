// The JSON Schema of a stack file, with a key for each option and source that has one.
#pragma once

#include "base/json.hpp"

namespace davit::stack {

// Editors need to be told that there are no other keys. schema::shape() takes that for granted.
Json schema_of_file(bool for_editors);

// Of a file that a stack includes.
Json schema_of_included();

}  // namespace davit::stack
