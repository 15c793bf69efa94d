// What an update of a CustomResourceDefinition does to the resources that exist.
#pragma once

#include "object/object.hpp"

namespace davit::kinds {

// Why some could lose a field, or stop being valid.
std::vector<std::string> risks_of_update(const Object& live, const Object& manifest);

// How the schemas of its versions differ, such as "3 fields added; descriptions changed". Empty if they do not.
std::string summary_of_schema_changes(const Object& live, const Object& manifest);

}  // namespace davit::kinds
