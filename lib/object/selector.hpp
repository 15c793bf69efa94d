// Label selectors.
#pragma once

#include "base/json.hpp"

namespace davit {

// Whether `labels` has every key and value of the map `wanted`.
bool has_labels(const Json& labels, const Json& wanted);

// Whether a selector of matchLabels and matchExpressions selects `labels`. An empty one selects everything.
bool selects(const Json& selector, const Json& labels);

}  // namespace davit
