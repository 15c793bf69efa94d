// Values that have several spellings.
#pragma once

#include "base/json.hpp"

namespace davit {

// Nothing if the value is not a quantity.
std::optional<double> quantity_of(const Json& value);
// False unless both are quantities.
bool is_less(const Json& a, const Json& b);

// Whether two scalars are the same quantity ("1000m" and 1) or the same duration ("1h" and "1h0m0s").
bool same_amount(const Json& a, const Json& b);

}  // namespace davit
