// Values that have several spellings.
#pragma once

#include "base/json.hpp"

namespace davit {

// Whether two scalars are the same quantity ("1000m" and 1) or the same duration ("1h" and "1h0m0s").
bool same_amount(const Json& a, const Json& b);

}  // namespace davit
