// Finds kapp's annotations on an object.
#pragma once

#include "object/object.hpp"

namespace davit::compat {

// The annotation kapp.k14s.io/NAME; null if the object has none.
const std::string* kapp_annotation(const Object& object, std::string_view name);
// The annotations called kapp.k14s.io/NAME or kapp.k14s.io/NAME.SUFFIX.
std::map<std::string, std::string> kapp_annotations(const Object& object, std::string_view name);

}  // namespace davit::compat
