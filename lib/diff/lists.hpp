// Matching up the items of lists without a schema.
#pragma once

#include "base/json.hpp"

namespace davit::diff {

// A key that identifies every item of both lists, such as "name"; empty if there is none.
std::string_view item_key(const std::vector<Json>& a, const std::vector<Json>& b);

// The item with the same key as `like`; null if there is none.
const Json& matching_item(const std::vector<Json>& items, std::string_view key, const Json& like);

}  // namespace davit::diff
