// Label selectors.
#pragma once

#include "base/json.hpp"

namespace davit {

// Whether `labels` has every key and value of the map `wanted`.
bool has_labels(const Json& labels, const Json& wanted);

// Whether a selector of matchLabels and matchExpressions selects `labels`. An empty one selects everything.
bool selects(const Json& selector, const Json& labels);

// From the form of a query, such as "tier=web,env in (a,b),!legacy". Throws if it is not one.
Json parse_selector(std::string_view text);

}  // namespace davit
