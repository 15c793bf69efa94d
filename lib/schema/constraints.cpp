#include "schema/constraints.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text.hpp"

namespace davit::schema {
namespace {

void add(FieldErrors& errors, const std::string& path, const std::string& message, std::string hint = {}) {
  errors.push_back({path, path.empty() ? message : path + ": " + message, std::move(hint)});
}

void check_enum(const Json& value, const Json& schema, const std::string& path, FieldErrors& errors) {
  const std::vector<Json>& allowed = list_at(schema, "enum");
  if (allowed.empty() || is_among(value, allowed)) return;
  const auto names =
      mapped(allowed, [](const Json& each) { return text_of(each).empty() ? to_json(each) : text_of(each); });
  add(errors, path, "must be one of " + some_of(names, 12), did_you_mean(text_of(value), names));
}

void check_number(const Json& value, const Json& schema, const std::string& path, FieldErrors& errors) {
  const Json& least = at(schema, "minimum");
  const Json& most = at(schema, "maximum");
  if (const bool open = true_at(schema, "exclusiveMinimum");
      least.is_number() && (open ? value <= least : value < least))
    add(errors, path, (open ? "must be more than " : "must be at least ") + to_json(least));
  if (const bool open = true_at(schema, "exclusiveMaximum"); most.is_number() && (open ? value >= most : value > most))
    add(errors, path, (open ? "must be less than " : "must be at most ") + to_json(most));
  const Json& factor = at(schema, "multipleOf");
  if (value.is_number_integer() && factor.is_number_integer() && factor > 0 &&
      int_at(value, "") % int_at(factor, "") != 0) {
    add(errors, path, "must be a multiple of " + to_json(factor));
  }
}

// `bound` is "Length", "Items" or "Properties".
void check_size(std::size_t size, const Json& schema, const std::string& bound, std::string_view noun,
                const std::string& path, FieldErrors& errors) {
  const auto least = static_cast<std::size_t>(std::max<std::int64_t>(0, int_at(schema, "min" + bound)));
  const auto most = static_cast<std::size_t>(int_at(schema, "max" + bound, -1));
  if (size < least) add(errors, path, "must have at least " + count_of(least, noun));
  if (size > most) add(errors, path, "must have at most " + count_of(most, noun));
}

void check_text(const std::string& text, const Json& schema, const std::string& path, FieldErrors& errors) {
  const auto begins_character = [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U; };
  check_size(static_cast<std::size_t>(std::ranges::count_if(text, begins_character)), schema, "Length", "character",
             path, errors);
  if (!has(schema, "pattern")) return;
  if (const RE2 pattern(text_at(schema, "pattern"), RE2::Quiet); pattern.ok() && !RE2::PartialMatch(text, pattern)) {
    add(errors, path, "must match " + pattern.pattern());
  }
}

void check_unique(const Json& list, const Json& schema, const std::string& path, FieldErrors& errors) {
  const std::vector<std::string> keys = texts_at(schema, "x-kubernetes-list-map-keys");
  if (keys.empty() && text_at(schema, "x-kubernetes-list-type") != "set") return;
  std::set<std::string> seen;
  for (std::size_t i = 0; i < list.size(); ++i) {
    Json identity = keys.empty() ? list[i] : Json();
    for (const std::string& key : keys) identity.push_back(member(list[i], key));
    if (list[i].is_null() || seen.insert(to_json(identity)).second) continue;
    add(errors, fmt::format("{}[{}]", path, i),
        keys.empty() ? "repeats an earlier item" : "has the " + join(keys, " and ") + " of an earlier item");
  }
}

void check(const Json& value, const Json& schema, const std::string& path, FieldErrors& errors);

void check_map(const Json& map, const Json& schema, const std::string& path, FieldErrors& errors) {
  check_size(map.size(), schema, "Properties", "field", path, errors);
  for (const std::string& key : texts_at(schema, "required")) {
    // A status is never sent.
    if (!map.contains(key) && field_of(path, key) != "status") add(errors, field_of(path, key), "is required");
  }
  for_each_member(map, "", [&](const std::string& key, const Json& value) {
    const Json& own = member(at(schema, "properties"), key);
    if (path.empty() && key == "status") return;
    check(value, own.is_null() ? at(schema, "additionalProperties") : own, field_of(path, key), errors);
  });
}

// `oneOf` is checked as `anyOf`: a second alternative can seem to fit for what is left to the server.
void check_alternatives(const Json& value, const std::vector<Json>& alternatives, const std::string& path,
                        FieldErrors& errors) {
  std::vector<std::string> reasons;
  for (const Json& alternative : alternatives) {
    FieldErrors its;
    check(value, alternative, path, its);
    if (its.empty()) return;
    add_once(reasons, its.front().message);
  }
  if (!reasons.empty()) add(errors, path, "fits none of the forms that it may have", join(reasons, "\nor "));
}

void check(const Json& value, const Json& schema, const std::string& path, FieldErrors& errors) {
  if (value.is_null() || !schema.is_object()) return;
  check_enum(value, schema, path, errors);
  if (value.is_number()) check_number(value, schema, path, errors);
  if (value.is_string()) check_text(text_of(value), schema, path, errors);
  if (value.is_object()) check_map(value, schema, path, errors);
  if (value.is_array()) {
    check_size(value.size(), schema, "Items", "item", path, errors);
    check_unique(value, schema, path, errors);
    for (std::size_t i = 0; i < value.size(); ++i)
      check(value[i], at(schema, "items"), fmt::format("{}[{}]", path, i), errors);
  }
  for (const Json& part : list_at(schema, "allOf")) check(value, part, path, errors);
  for (const char* key : {"anyOf", "oneOf"}) check_alternatives(value, list_at(schema, key), path, errors);
}

// What the server asks of every custom resource, whatever its schema.
void check_metadata(const Json& body, FieldErrors& errors) {
  const std::string word =
      "at most 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end";
  if (!is_dns_subdomain(text_at(body, "metadata.name"))) {
    add(errors, "metadata.name", "is not a valid name", "Use at most 253 lower-case letters, digits, dashes and dots.");
  }
  for (const std::string map : {"metadata.labels", "metadata.annotations"}) {
    const bool is_label = map == "metadata.labels";
    for_each_member(body, map, [&](const std::string& key, const Json& value) {
      if (!is_label_key(is_label ? key : lower(key))) {
        add(errors, field_of(map, key), "is not a valid key", "After an optional DOMAIN/, use " + word + ".");
      } else if (is_label && !is_label_value(text_of(value))) {
        add(errors, field_of(map, key), "is not a valid value", "Use " + word + ".");
      }
    });
  }
}

}  // namespace

FieldErrors broken_constraints(const Shaped& shaped, const Json& schema) {
  FieldErrors errors;
  check(shaped.body, schema, "", errors);
  check_metadata(shaped.body, errors);
  std::erase_if(errors, [&](const FieldError& each) { return shaped.explains(each); });
  return errors;
}

}  // namespace davit::schema
