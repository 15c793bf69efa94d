// Which fields of a custom resource the server drops when it stores the resource under a schema.
#pragma once

#include "base/json.hpp"

namespace davit::schema {

// Their paths, with "[]" for the items of a list.
std::set<std::string> pruned_fields(const Json& resource, const Json& schema);

// Whether no resource that fits `before` can lose a field under `after`. In doubt it is false.
bool keeps_all_fields(const Json& before, const Json& after);

}  // namespace davit::schema
