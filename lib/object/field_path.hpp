// Paths to the fields of an object, which may stand for several fields at once.
#pragma once

#include "base/json.hpp"

namespace davit {

struct PathPart {
  enum class Kind : std::uint8_t { key, index, every_item, matching_keys };
  Kind kind = Kind::key;
  std::string key;
  std::size_t index = 0;
  std::function<bool(const std::string&)> matches;
};

using FieldPath = std::vector<PathPart>;

// From keys joined by dots, where "key[]" stands for every item of that list.
FieldPath field_path(std::string_view dotted);
FieldPath operator/(FieldPath path, std::string key);

// Throws unless `pattern` is a regular expression.
PathPart keys_matching(const std::string& pattern);

// The single fields that `path` stands for in `root`. Maps on the way to them need not exist; items must.
std::vector<FieldPath> expand(const Json& root, const FieldPath& path);

// The next three take the path of a single field.
const Json& value_at(const Json& root, const FieldPath& path);
// Makes the maps on the way. Does nothing if an item is missing, or something else is in the place of a map.
void set_field(Json& root, const FieldPath& path, Json value);
void erase_field(Json& root, const FieldPath& path);

// The server writes a key now as a.b and now as a[b]. This is a.b for both, and a.0 for a[0].
std::string with_dots_only(std::string_view field);
// Whether one field is the other, or lies within it.
bool is_within(std::string_view field, std::string_view outer);

}  // namespace davit
