#include "base/json.hpp"

namespace davit {
namespace {

// Takes the first key off a path.
std::string_view next_key(std::string_view& path) {
  const std::size_t dot = path.find('.');
  const std::string_view key = path.substr(0, dot);
  path.remove_prefix(dot == std::string_view::npos ? path.size() : dot + 1);
  return key;
}

void collect(const Json& node, std::string_view pattern, std::vector<const Json*>& found) {
  if (node.is_null()) return;
  if (pattern.empty()) {
    found.push_back(&node);
    return;
  }
  const std::string_view key = next_key(pattern);
  if (!key.ends_with("[]")) {
    collect(member(node, key), pattern, found);
    return;
  }
  for (const Json& item : list_at(node, key.substr(0, key.size() - 2))) collect(item, pattern, found);
}

// The parser does not recurse, but copying, comparing and printing do. Replies wrap objects, hence the slack.
std::optional<std::size_t> first_too_deep(std::string_view text) {
  constexpr int slack = 20;
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i) i += text[i] == '\\' ? 1 : 0;
    } else if (c == '{' || c == '[') {
      if (++depth > max_nesting + slack) return i;
    } else if (c == '}' || c == ']') {
      --depth;
    }
  }
  return std::nullopt;
}

std::string cause_of(const Json::exception& error) {
  std::string text = error.what();
  text = text.substr(0, text.find("; last read"));
  const std::size_t dash = text.find(" - ");
  return dash == std::string::npos ? "a number is out of range" : text.substr(dash + 3);
}

}  // namespace

const Json& member(const Json& object, std::string_view key) {
  const auto* members = object.get_ptr<const Json::object_t*>();
  if (members == nullptr) return null_json;
  // Most objects have few members, and most of their keys differ in length from the one that is sought.
  constexpr std::size_t few = 8;
  const auto found = members->size() <= few ? std::ranges::find(*members, key, &Json::object_t::value_type::first)
                                            : members->find(key);
  return found == members->end() ? null_json : found->second;
}

const Json& at(const Json& root, std::string_view path) {
  const Json* node = &root;
  while (!path.empty()) node = &member(*node, next_key(path));
  return *node;
}

const std::string& text_of(const Json& value) {
  static const std::string empty;
  return value.is_string() ? value.get_ref<const std::string&>() : empty;
}

const std::string& text_at(const Json& root, std::string_view path) { return text_of(at(root, path)); }

std::int64_t int_at(const Json& root, std::string_view path, std::int64_t otherwise) {
  const Json& value = at(root, path);
  return value.is_number_integer() ? value.get<std::int64_t>() : otherwise;
}

bool true_at(const Json& root, std::string_view path) { return at(root, path) == true; }

bool has(const Json& root, std::string_view path) { return !at(root, path).is_null(); }

const std::vector<Json>& list_at(const Json& root, std::string_view path) {
  static const std::vector<Json> empty;
  const Json& value = at(root, path);
  return value.is_array() ? value.get_ref<const Json::array_t&>() : empty;
}

std::vector<std::string> texts_at(const Json& root, std::string_view path) {
  return mapped(list_at(root, path), text_of);
}

std::map<std::string, std::string> text_map_at(const Json& root, std::string_view path) {
  std::map<std::string, std::string> texts;
  for_each_member(root, path, [&](const std::string& key, const Json& value) { texts[key] = text_of(value); });
  return texts;
}

std::set<std::string> keys_of_either(const Json& a, const Json& b) {
  std::set<std::string> keys;
  for (const Json* side : {&a, &b})
    for_each_member(*side, "", [&](const std::string& key, const Json&) { keys.insert(key); });
  return keys;
}

void for_each_member(const Json& root, std::string_view path, const MemberVisitor& visit) {
  const Json& object = at(root, path);
  if (!object.is_object()) return;
  for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) visit(key, value);
}

std::vector<const Json*> find_all(const Json& root, std::string_view pattern) {
  std::vector<const Json*> found;
  collect(root, pattern, found);
  return found;
}

std::optional<Json> parse_json(std::string_view text, JsonSyntaxError* error) {
  JsonSyntaxError failure;
  try {
    const auto too_deep = first_too_deep(text);
    if (!too_deep) return Json::parse(text);
    failure = {"values are nested more than " + std::to_string(max_nesting) + " deep", *too_deep};
  } catch (const Json::parse_error& e) {
    failure = {cause_of(e), e.byte - 1};
  } catch (const Json::exception& e) {
    failure = {cause_of(e)};
  }
  if (error != nullptr) *error = failure;
  return std::nullopt;
}

std::string to_json(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string bare_text(const Json& value) { return value.is_string() ? text_of(value) : to_json(value); }

}  // namespace davit
