#include "diff/fields.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "diff/lists.hpp"
#include "kinds/accounts.hpp"
#include "kinds/normalize.hpp"
#include "kinds/secrets.hpp"
#include "object/field_managers.hpp"
#include "object/marks.hpp"
#include "object/quantity.hpp"

namespace davit::diff {
namespace {

constexpr std::string_view hidden_change = "(hidden, changed)";

bool holds_mask(const Json& value) {
  return value.is_structured() ? std::ranges::any_of(value, holds_mask) : is_mask(value);
}

Json comparable(const Object& object, const FieldRules& rules) {
  Json body = object.body();
  for (const FieldPath& path : rules.ignored) {
    for_each_field(body, path, [&](const FieldPath& field) { erase_field(body, field); });
  }
  kinds::remove_server_fields(body);
  kinds::remove_generated_entries(body);
  remove_marks(body);
  remove_source_marks(body);
  return body;
}

// A value that differs from its value in `earlier` reads differently.
Json masked(Json body, const std::vector<FieldPath>& fields, const Json& earlier = {}) {
  const Json plain = fields.empty() ? Json() : body;
  for (const FieldPath& field : fields) {
    const Json& old = value_at(earlier, field);
    const Json& value = value_at(plain, field);
    if (!value.is_null()) set_field(body, field, old.is_null() || old == value ? kinds::hidden : hidden_change);
  }
  return body;
}

std::string member_path(const std::string& parent, const std::string& key) {
  if (key.empty() || key.find_first_of(".[]\" ") != std::string::npos) {
    return fmt::format("{}[{}]", parent, to_json(key));
  }
  return parent.empty() ? key : parent + "." + key;
}

// The part of a value that someone set, without the defaults that the server added.
Json owned_part(const Json& value, const FieldManagers& managers) {
  if (managers.empty() || managers.whole() || !value.is_structured()) return value;
  Json part = value.is_array() ? Json::array() : Json::object();
  for (const Json& item : list_at(value, "")) part.push_back(owned_part(item, managers.of_item(item)));
  for_each_member(value, "", [&](const std::string& key, const Json& below) {
    if (const FieldManagers its = managers.of_member(key); !its.empty()) part[key] = owned_part(below, its);
  });
  return part;
}

// One place in the object, in each version of it.
struct Place {
  std::string path;
  const Json& before;
  const Json& after;
  const Json& written;
  FieldManagers managers;
};

class Comparison {
 public:
  explicit Comparison(bool controllers_respell) : controllers_respell_(controllers_respell) {}

  void compare(const Place& place) {
    if (place.before == place.after) return;
    const auto map_or_nothing = [](const Json& value) {
      return value.is_null() || (value.is_object() && !value.empty());
    };
    const bool both_maps = place.before.is_object() && place.after.is_object();
    // A map that comes or goes is shown key by key. Not so a list's item, or one that goes and may be full of defaults.
    const bool by_key = !place.path.ends_with(']') && (!place.written.empty() || place.path.starts_with("metadata."));
    if (both_maps || (map_or_nothing(place.before) && map_or_nothing(place.after) && by_key)) {
      compare_maps(place);
    } else if (place.before.is_array() && place.after.is_array()) {
      compare_lists(place);
    } else {
      record(place);
    }
  }

  std::vector<Change> take() { return std::move(found_); }

 private:
  void compare_maps(const Place& place) {
    for (const std::string& key : keys_of_either(place.before, place.after)) {
      compare({member_path(place.path, key), member(place.before, key), member(place.after, key),
               member(place.written, key), place.managers.of_member(key)});
    }
  }

  void compare_lists(const Place& place) {
    const std::vector<Json>& before = list_at(place.before, "");
    const std::vector<Json>& after = list_at(place.after, "");
    const std::string_view key = item_key(before, after);
    if (!key.empty()) {
      compare_by_key(place, key);
    } else if (std::ranges::all_of(before, &Json::is_object) && std::ranges::all_of(after, &Json::is_object)) {
      compare_by_position(place);
    } else {
      record(place);
    }
  }

  void compare_by_key(const Place& place, std::string_view key) {
    const std::vector<Json>& before = list_at(place.before, "");
    const std::vector<Json>& after = list_at(place.after, "");
    const ItemsByKey old_items(before, key);
    const ItemsByKey new_items(after, key);
    const ItemsByKey written_items(list_at(place.written, ""), key);
    const auto visit = [&](const Json& item) {
      const Json& old = old_items.like(item);
      const Json& written = written_items.like(item);
      compare({fmt::format("{}[{}={}]", place.path, key, bare_text(member(item, key))), old, new_items.like(item),
               written, place.managers.of_item(old)});
    };
    Json old_order = Json::array();
    Json new_order = Json::array();
    for (const Json& item : before) {
      if (new_items.like(item).is_null()) {
        visit(item);
      } else {
        old_order.push_back(member(item, key));
      }
    }
    for (const Json& item : after) {
      visit(item);
      if (!old_items.like(item).is_null()) new_order.push_back(member(item, key));
    }
    if (old_order != new_order) record({fmt::format("{}[*].{}", place.path, key), old_order, new_order, new_order, {}});
  }

  // What the lists share at their ends is skipped, so that an insertion does not show as a change of all after it.
  void compare_by_position(const Place& place) {
    const std::vector<Json>& before = list_at(place.before, "");
    const std::vector<Json>& after = list_at(place.after, "");
    const std::vector<Json>& written = list_at(place.written, "");
    const auto [old_end, new_end] = std::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend());
    const auto old_size = static_cast<std::size_t>(before.rend() - old_end);
    const auto new_size = static_cast<std::size_t>(after.rend() - new_end);
    for (std::size_t i = 0; i < std::max(old_size, new_size); ++i) {
      const Json& old = i < old_size ? before[i] : null_json;
      const Json& next = i < new_size ? after[i] : null_json;
      compare({fmt::format("{}[{}]", place.path, i), old, next,
               written.size() == after.size() && i < new_size ? written[i] : next, place.managers.of_item(old)});
    }
  }

  void record(const Place& place) {
    const bool added = place.before.is_null();
    const bool removed = place.after.is_null();
    if (added && place.written.is_null()) return;
    const std::string other = added ? "" : place.managers.other();
    if (controllers_respell_ && !other.empty() && !other.starts_with("kubectl") &&
        same_amount(place.before, place.after)) {
      return;
    }
    Change& change = found_.emplace_back(Change{.path = place.path, .taken_from = other});
    if (!added) change.before = std::make_shared<Json>(owned_part(place.before, place.managers));
    if (!removed) {
      change.after = std::make_shared<Json>(added && place.after.is_structured() ? place.written : place.after);
    }
  }

  bool controllers_respell_;
  std::vector<Change> found_;
};

}  // namespace

bool operator==(const Change& a, const Change& b) {
  const auto same = [](const auto& x, const auto& y) { return x && y ? *x == *y : x == y; };
  return a.path == b.path && same(a.before, b.before) && same(a.after, b.after);
}

Json change_json(const Change& change) {
  return {{"path", change.path},
          {"before", change.before ? *change.before : Json()},
          {"after", change.after ? *change.after : Json()}};
}

std::vector<Change> changes(const Object& live, const Object& applied, const Object& manifest,
                            const FieldRules& rules) {
  std::vector<FieldPath> secret;
  for (const Object* each : {&live, &applied, &manifest}) append(secret, kinds::secret_fields(*each, rules.masked));
  Json before = comparable(live, rules);
  before["apiVersion"] = applied.api_version();
  const Json after = masked(comparable(applied, rules), secret, before);
  const Json written = masked(manifest.body(), secret);
  before = masked(std::move(before), secret);
  Comparison comparison(rules.respelling_ignored);
  comparison.compare({"", before, after, written, FieldManagers(live.body())});
  return comparison.take();
}

bool is_mask(const Json& value) { return is_among(text_of(value), {kinds::hidden, hidden_change}); }

bool has_mask(const Change& change) {
  return (change.before && holds_mask(*change.before)) || (change.after && holds_mask(*change.after));
}

std::string image_after(const Change& change) {
  if (!change.after) return {};
  if (change.path.ends_with(".image") || change.path.ends_with("Image")) return text_of(*change.after);
  std::vector<std::string> images{text_at(*change.after, "image")};
  for (const Json& item : list_at(*change.after, "")) images.push_back(text_at(item, "image"));
  return join_filled(images, ", ");
}

std::vector<std::string> unchanged_iam_annotations(const Object& account, const std::vector<Change>& changes) {
  std::vector<std::string> keys;
  for (const std::string& link : kinds::iam_links(account)) {
    std::string key = link.substr(0, link.find('='));
    if (std::ranges::none_of(changes, [&](const Change& each) { return contains(each.path, key); }))
      keys.push_back(std::move(key));
  }
  return keys;
}

Json shown(const Object& object, const FieldRules& rules) {
  return masked(comparable(object, {}), kinds::secret_fields(object, rules.masked));
}

Json shown_as_manifest(const Object& object, const FieldRules& rules) {
  Json body = shown(object, rules);
  if (kinds::has_secret_fields(object)) body["metadata"]["annotations"][secret_fields_annotation] = kinds::hidden;
  return body;
}

Json shown_whole(const Object& object) { return masked(object.body(), kinds::secret_fields(object, {})); }

std::string fingerprint(const Object& live, const FieldRules& rules) {
  return live.uid() + "/" + (live.is_partial() ? live.resource_version() : digest_of(comparable(live, rules)));
}

}  // namespace davit::diff
