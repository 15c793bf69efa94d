// Matching up the items of lists without a schema.
#pragma once

#include "base/json.hpp"

namespace davit::diff {

// A key that identifies every item of both lists, such as "name"; empty if there is none.
std::string_view item_key(const std::vector<Json>& a, const std::vector<Json>& b);

// The items of a list by such a key. The list must outlive this.
class ItemsByKey {
 public:
  ItemsByKey(const std::vector<Json>& items, std::string_view key);
  // The one with the same key as `item`; null if there is none.
  [[nodiscard]] const Json& like(const Json& item) const;

 private:
  std::string_view key_;
  std::map<std::string, const Json*> items_;
};

}  // namespace davit::diff
