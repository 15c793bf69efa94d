#include "diff/predict.hpp"

#include "diff/lists.hpp"
#include "object/field_managers.hpp"
#include "object/quantity.hpp"

namespace davit::diff {
namespace {

Json merge(const Json& live, const Json& written, const FieldManagers& managers, bool amounts);

// What is left of a value that the manifest does not mention.
Json left_of(const Json& live, const FieldManagers& managers) {
  if (managers.only(field_manager).empty()) return live;
  if (managers.other().empty()) return nullptr;
  if (!live.is_structured() || managers.whole()) return live;
  return merge(live, live.is_array() ? Json::array() : Json::object(), managers, false);
}

Json merge_maps(const Json& live, const Json& written, const FieldManagers& managers, bool amounts) {
  // Inside a value that is owned whole, a default cannot be told from a dropped field, so both are left.
  Json result = Json::object();
  for_each_member(live, "", [&](const std::string& key, const Json& value) {
    Json left = managers.whole() ? value : left_of(value, managers.of_member(key));
    if (!left.is_null()) result[key] = std::move(left);
  });
  for_each_member(written, "", [&](const std::string& key, const Json& value) {
    const bool quantities = amounts || is_among(key, {"requests", "limits", "hard", "capacity", "sizeLimit"});
    result[key] = merge(member(live, key), value, managers.of_member(key), quantities);
  });
  return result;
}

Json merge_lists(const std::vector<Json>& live, const std::vector<Json>& written, const FieldManagers& managers,
                 bool amounts) {
  const std::string_view key = item_key(live, written);
  const ItemsByKey live_items(live, key);
  const ItemsByKey written_items(written, key);
  Json result = Json::array();
  for (std::size_t i = 0; i < written.size(); ++i) {
    const Json* old = live.size() == written.size() ? &live[i] : nullptr;
    if (!key.empty()) old = &live_items.like(written[i]);
    result.push_back(old != nullptr ? merge(*old, written[i], managers.of_item(*old), amounts) : written[i]);
  }
  if (managers.whole()) return result;
  for (const Json& item : live) {
    if (managers.of_item(item).of_itself().other().empty()) continue;
    if (key.empty() ? !is_among(item, list_at(result, "")) : written_items.like(item).is_null()) result.push_back(item);
  }
  return result;
}

// `amounts` holds below the fields whose values the server respells.
Json merge(const Json& live, const Json& written, const FieldManagers& managers, bool amounts) {
  if (live.is_object() && written.is_object()) return merge_maps(live, written, managers, amounts);
  if (live.is_array() && written.is_array()) {
    return merge_lists(list_at(live, ""), list_at(written, ""), managers, amounts);
  }
  // The server leaves out empty and zero values.
  const bool omitted =
      live.is_null() && !managers.empty() &&
      (written.empty() || (written.is_string() && text_of(written).empty()) || written == false || written == 0);
  return omitted || (amounts && same_amount(live, written)) ? live : written;
}

}  // namespace

Object predict(const Object& live, const Object& manifest) {
  return Object(merge(live.body(), manifest.body(), FieldManagers(live.body()), false));
}

}  // namespace davit::diff
