// The parts of kapp's Config that choose objects and fields. Each reader throws if its part is malformed.
#pragma once

#include "object/field_path.hpp"
#include "object/object.hpp"

namespace davit::compat {

using Matcher = std::function<bool(const Object&)>;

// kapp takes keys whatever their case. The readers expect what this returns.
Json with_lower_keys(const Json& value);

// Matches when one of the list does.
Matcher read_matchers(const Json& list);
FieldPath read_path(const Json& list, bool allows_patterns = false);

}  // namespace davit::compat
