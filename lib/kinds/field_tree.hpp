// A set of fields in the shape of the object that has them: {"data": {"url": true}}. An item of a list is found by its
// name, as "[name=web]", since admission may add others; "[]" stands for every item.
#pragma once

#include "object/field_path.hpp"

namespace davit::kinds {

// The scalars of `value` that pass the test, which is also given what `twin` has in the same place. Null if none does.
using ScalarTest = std::function<bool(const Json& scalar, const Json& twin)>;
Json field_tree(const Json& value, const Json& twin, const ScalarTest& test);

std::vector<FieldPath> fields_of_tree(const Json& tree, const Json& value);

}  // namespace davit::kinds
