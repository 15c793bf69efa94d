#include "diff/lists.hpp"

#include <set>

namespace davit::diff {

std::string_view item_key(const std::vector<Json>& a, const std::vector<Json>& b) {
  for (const std::string_view key : {"name", "mountPath", "containerPort", "port", "key", "host", "path", "ip"}) {
    const auto identifies = [&](const std::vector<Json>& items) {
      std::set<std::string> seen;
      return std::ranges::all_of(items, [&](const Json& item) {
        const Json& value = member(item, key);
        return (value.is_string() || value.is_number()) && seen.insert(to_json(value)).second;
      });
    };
    if (identifies(a) && identifies(b)) return key;
  }
  return {};
}

const Json& matching_item(const std::vector<Json>& items, std::string_view key, const Json& like) {
  static const Json null;
  const auto found =
      std::ranges::find_if(items, [&](const Json& item) { return member(item, key) == member(like, key); });
  return found == items.end() ? null : *found;
}

}  // namespace davit::diff
