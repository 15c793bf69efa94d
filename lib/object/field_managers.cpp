#include "object/field_managers.hpp"

#include "base/containers.hpp"

namespace davit {
namespace {

// A key that the item leaves out, such as a port's protocol, was filled in by the server; an exact match is better.
const Json* fields_of_item(const Json& fields, const Json& item) {
  const Json& direct =
      member(fields, item.is_object() ? "k:{\"name\":" + to_json(member(item, "name")) + "}" : "v:" + to_json(item));
  if (!direct.is_null()) return &direct;
  const Json* best = nullptr;
  std::size_t best_count = 0;
  for_each_member(fields, "", [&](const std::string& entry, const Json& below) {
    if (!entry.starts_with("k:")) return;
    std::size_t count = 0;
    bool matches = true;
    for_each_member(parse_json(entry.substr(2)).value_or(Json()), "", [&](const std::string& key, const Json& value) {
      const Json& own = member(item, key);
      matches = matches && (own.is_null() || own == value);
      count += own == value || (own.is_null() && value == "TCP") ? 1 : 0;
    });
    if (matches && count > best_count) {
      best = &below;
      best_count = count;
    }
  });
  return best;
}

// Nulls and empty collections leave no trace in a field set.
bool says_nothing(const Json& value) {
  return value.empty() || (value.is_object() && std::all_of(value.begin(), value.end(), says_nothing));
}

bool holds(const Json& live, const Json& value) {
  if (!value.is_structured()) return value.is_null() || live == value;
  bool held = true;
  for_each_member(value, "",
                  [&](const std::string& key, const Json& below) { held = held && holds(member(live, key), below); });
  return held;
}

// A map without a schema also turns into a leaf when it loses its last field, so a leaf is checked against `live`
// where the body was read. That is so for custom resources, which alone have such maps.
bool covers(const FieldManagers& ours, const Json& value, const Json& live) {
  if (says_nothing(value)) return true;
  if (ours.empty()) return false;
  if (ours.whole()) return !value.is_object() || live.is_null() || holds(live, value);
  bool covered = true;
  for (const Json& item : list_at(value, "")) covered = covered && covers(ours.of_item(item), item, Json());
  for_each_member(value, "", [&](const std::string& key, const Json& below) {
    covered = covered && covers(ours.of_member(key), below, member(live, key));
  });
  return covered;
}

}  // namespace

FieldManagers::FieldManagers(const Json& object) {
  for (const Json& entry : list_at(object, "metadata.managedFields")) {
    const std::string& manager = text_at(entry, "manager");
    const bool applied = text_at(entry, "operation") == "Apply";
    if (at(entry, "fieldsV1").empty() || (manager == field_manager && !applied)) continue;
    entries_.push_back({manager, &at(entry, "fieldsV1")});
  }
}

FieldManagers FieldManagers::of_member(std::string_view key) const {
  FieldManagers below;
  const std::string entry = "f:" + std::string(key);
  for (const ManagedFields& owner : entries_) {
    const Json& fields = owner.fields->empty() ? *owner.fields : member(*owner.fields, entry);
    if (!fields.is_null()) below.entries_.push_back({owner.manager, &fields});
  }
  return below;
}

FieldManagers FieldManagers::of_item(const Json& item) const {
  FieldManagers below;
  for (const ManagedFields& owner : entries_) {
    const Json* fields = owner.fields->empty() ? owner.fields : fields_of_item(*owner.fields, item);
    if (fields != nullptr) below.entries_.push_back({owner.manager, fields});
  }
  return below;
}

FieldManagers FieldManagers::only(std::string_view manager) const {
  FieldManagers some;
  for (const ManagedFields& owner : entries_)
    if (owner.manager == manager) some.entries_.push_back(owner);
  return some;
}

bool FieldManagers::whole() const {
  return std::ranges::any_of(entries_, [](const ManagedFields& owner) { return owner.fields->empty(); });
}

std::string FieldManagers::other() const {
  for (const ManagedFields& owner : entries_)
    if (owner.manager != field_manager) return std::string(owner.manager);
  return {};
}

bool owns_all_fields(const Json& live, const Json& manifest) {
  const FieldManagers managers = FieldManagers(live).only(field_manager);
  bool covered = true;
  for_each_member(manifest, "", [&](const std::string& key, const Json& value) {
    if (is_among(key, {"apiVersion", "kind", "metadata"})) return;
    covered = covered && covers(managers.of_member(key), value, member(live, key));
  });
  const FieldManagers metadata = managers.of_member("metadata");
  for_each_member(manifest, "metadata", [&](const std::string& key, const Json& value) {
    if (!is_among(key, {"name", "namespace"})) covered = covered && covers(metadata.of_member(key), value, Json());
  });
  return covered;
}

Json managed_fields_of_others(const Json& live) {
  Json entries = Json::array();
  for (const Json& entry : list_at(live, "metadata.managedFields")) {
    if (text_at(entry, "manager") != field_manager) entries.push_back(entry);
  }
  // The server reads an empty list as "leave as it is", and one empty entry as "clear".
  if (entries.empty()) entries.push_back(Json::object());
  return entries;
}

}  // namespace davit
