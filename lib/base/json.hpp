// Reading and writing JSON. The accessors are total: a value that is missing or of another type reads as empty,
// because manifests and replies can hold anything.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include <nlohmann/json.hpp>

#include "base/containers.hpp"

namespace davit {

using Json = nlohmann::json;

// For functions that return a reference, and may find nothing.
inline const Json null_json;

// One key, taken literally. Null when absent.
const Json& member(const Json& object, std::string_view key);

// A `path` is keys joined by dots; the empty path is the value itself.
const Json& at(const Json& root, std::string_view path);
const std::string& text_at(const Json& root, std::string_view path);
const std::string& text_of(const Json& value);
std::int64_t int_at(const Json& root, std::string_view path, std::int64_t otherwise = 0);
bool true_at(const Json& root, std::string_view path);
bool has(const Json& root, std::string_view path);
const std::vector<Json>& list_at(const Json& root, std::string_view path);
std::vector<std::string> texts_at(const Json& root, std::string_view path);

std::map<std::string, std::string> text_map_at(const Json& root, std::string_view path);

// The keys that either object has.
std::set<std::string> keys_of_either(const Json& a, const Json& b);

// Calls `visit` for each member of the object at `path`.
using MemberVisitor = std::function<void(const std::string& key, const Json& value)>;
void for_each_member(const Json& root, std::string_view path, const MemberVisitor& visit);

// The values at `pattern`: a path in which "key[]" stands for every item of that list.
std::vector<const Json*> find_all(const Json& root, std::string_view pattern);

struct JsonSyntaxError {
  std::string message;  // Quotes none of the input, which may be secret.
  std::size_t offset = 0;
};

// Nothing when the text is not JSON, or nests deeper than `max_nesting`.
constexpr int max_nesting = 200;
std::optional<Json> parse_json(std::string_view text, JsonSyntaxError* error = nullptr);

// Compact, with sorted keys: equal values give equal text.
std::string to_json(const Json& value);
// As to_json(), but a string has no quotes.
std::string bare_text(const Json& value);

}  // namespace davit
