#include "object/field_managers.hpp"

namespace davit {
namespace {

// The key of a field set that stands for the item, if that can be told from another item's key. The server escapes
// more characters than davit does.
std::optional<std::string> key_of_item(const Json& fields, const Json& item) {
  if (!item.is_object()) return "v:" + to_json(item);
  const auto first = fields.get_ref<const Json::object_t&>().lower_bound("k:");
  if (first == fields.get_ref<const Json::object_t&>().end()) return std::nullopt;
  Json key =
      parse_json(std::string_view(first->first).substr(std::min<std::size_t>(2, first->first.size()))).value_or(Json());
  if (!key.is_object()) return std::nullopt;
  for (const auto& [name, value] : key.items()) {
    value = name == "protocol" && !has(item, name) ? Json("TCP") : member(item, name);
    if (value.is_null() || text_of(value).find_first_of("<>&\xE2") != std::string::npos) return std::nullopt;
  }
  return "k:" + to_json(key);
}

// A key that the item leaves out was filled in by the server; an exact match is better.
const Json* fields_of_item(const Json& fields, const Json& item) {
  if (!fields.is_object()) return nullptr;
  if (const auto key = key_of_item(fields, item))
    return member(fields, *key).is_null() ? nullptr : &member(fields, *key);
  const Json* best = nullptr;
  std::size_t best_count = 0;
  for_each_member(fields, "", [&](const std::string& entry, const Json& below) {
    if (!entry.starts_with("k:")) return;
    std::size_t count = 0;
    bool matches = true;
    for_each_member(parse_json(entry.substr(2)).value_or(Json()), "", [&](const std::string& key, const Json& value) {
      const Json& own = member(item, key);
      matches = matches && (own.is_null() || own == value);
      count += own == value ? 1 : 0;
    });
    if (matches && count > best_count) {
      best = &below;
      best_count = count;
    }
  });
  return best;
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

FieldManagers FieldManagers::of_field(const Json& root, const FieldPath& field) const {
  FieldManagers below = *this;
  FieldPath walked;
  for (const PathPart& part : field) {
    walked.push_back(part);
    below = part.kind == PathPart::Kind::key ? below.of_member(part.key) : below.of_item(value_at(root, walked));
  }
  return below;
}

FieldManagers FieldManagers::only(std::string_view manager) const {
  FieldManagers some;
  for (const ManagedFields& owner : entries_)
    if (owner.manager == manager) some.entries_.push_back(owner);
  return some;
}

FieldManagers FieldManagers::of_itself() const {
  FieldManagers some = *this;
  std::erase_if(some.entries_,
                [](const ManagedFields& owner) { return !owner.fields->empty() && !owner.fields->contains("."); });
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

bool is_davits_apply(const Json& entry) {
  return text_at(entry, "manager") == field_manager && text_at(entry, "operation") == "Apply";
}

const Json& applied_fields(const Object& live) {
  for (const Json& entry : list_at(live.body(), "metadata.managedFields")) {
    if (is_davits_apply(entry)) return at(entry, "fieldsV1");
  }
  return null_json;
}

Json managed_fields_of_others(const Json& live) {
  Json entries = filtered(list_at(live, "metadata.managedFields"),
                          [](const Json& entry) { return text_at(entry, "manager") != field_manager; });
  // The server reads an empty list as "leave as it is", and one empty entry as "clear".
  if (entries.empty()) entries.push_back(Json::object());
  return entries;
}

Json managers_version_patch(const Object& live) {
  Json patch;
  patch["metadata"] = {{"resourceVersion", live.resource_version()},
                       {"managedFields", list_at(live.body(), "metadata.managedFields")}};
  for (Json& entry : patch["metadata"]["managedFields"]) entry["apiVersion"] = live.api_version();
  return patch;
}

}  // namespace davit
