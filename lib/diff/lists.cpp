#include "diff/lists.hpp"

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

ItemsByKey::ItemsByKey(const std::vector<Json>& items, std::string_view key) : key_(key) {
  for (const Json& item : items) items_.try_emplace(to_json(member(item, key)), &item);
}

const Json& ItemsByKey::like(const Json& item) const {
  const auto found = items_.find(to_json(member(item, key_)));
  return found == items_.end() ? null_json : *found->second;
}

}  // namespace davit::diff
