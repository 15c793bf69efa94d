// What a CRD asks of values: required fields, enums, bounds, patterns, unique items, names and labels. Formats, `not`
// and CEL rules are left to the server. No message quotes a value.
#pragma once

#include "schema/shape.hpp"

namespace davit::schema {

FieldErrors broken_constraints(const Shaped& shaped, const Json& schema);

}  // namespace davit::schema
