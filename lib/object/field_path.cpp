#include "object/field_path.hpp"

#include <memory>

#include <re2/re2.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace davit {
namespace {

using PartKind = PathPart::Kind;

const Json& child_of(const Json& node, const PathPart& part) {
  if (part.kind == PartKind::key) return member(node, part.key);
  return part.index < list_at(node, "").size() ? node[part.index] : null_json;
}

void expand_into(const Json& node, const FieldPath& path, FieldPath& walked, std::vector<FieldPath>& found) {
  if (walked.size() == path.size()) {
    found.push_back(walked);
    return;
  }
  const auto descend = [&](const PathPart& part) {
    walked.push_back(part);
    expand_into(child_of(node, part), path, walked, found);
    walked.pop_back();
  };
  const PathPart& part = path[walked.size()];
  if (part.kind == PartKind::every_item) {
    for (std::size_t i = 0; i < list_at(node, "").size(); ++i) descend({.kind = PartKind::index, .index = i});
  } else if (part.kind == PartKind::matching_keys) {
    for_each_member(node, "", [&](const std::string& key, const Json&) {
      if (part.matches(key)) descend({.key = key});
    });
  } else if (part.kind == PartKind::key || part.index < list_at(node, "").size()) {
    descend(part);
  }
}

}  // namespace

FieldPath field_path(std::string_view dotted) {
  FieldPath path;
  for (const std::string& key : split(dotted, '.')) {
    const bool is_list = key.ends_with("[]");
    if (!key.empty()) path.push_back({.key = key.substr(0, key.size() - (is_list ? 2 : 0))});
    if (is_list) path.push_back({.kind = PartKind::every_item});
  }
  return path;
}

FieldPath operator/(FieldPath path, std::string key) {
  path.push_back({.key = std::move(key)});
  return path;
}

PathPart keys_matching(const std::string& pattern) {
  const auto expression = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (!expression->ok()) throw Error("not a regular expression: " + expression->error());
  return {.kind = PartKind::matching_keys, .key = pattern, .matches = [expression](const std::string& key) {
            return RE2::PartialMatch(key, *expression);
          }};
}

std::vector<FieldPath> expand(const Json& root, const FieldPath& path) {
  std::vector<FieldPath> found;
  FieldPath walked;
  expand_into(root, path, walked, found);
  return found;
}

const Json& value_at(const Json& root, const FieldPath& path) {
  const Json* node = &root;
  for (const PathPart& part : path) node = &child_of(*node, part);
  return *node;
}

void set_field(Json& root, const FieldPath& path, Json value) {
  const Json* seen = &root;
  for (const PathPart& part : path) {
    const bool fits =
        part.kind == PartKind::key ? seen->is_object() || seen->is_null() : part.index < list_at(*seen, "").size();
    if (!fits) return;
    seen = &child_of(*seen, part);
  }
  Json* node = &root;
  for (const PathPart& part : path) node = part.kind == PartKind::key ? &(*node)[part.key] : &(*node)[part.index];
  *node = std::move(value);
}

void erase_field(Json& root, const FieldPath& path) {
  if (path.empty() || value_at(root, path).is_null()) return;
  const FieldPath to_parent(path.begin(), path.end() - 1);
  Json parent = value_at(root, to_parent);
  if (path.back().kind == PartKind::key) {
    parent.erase(path.back().key);
  } else {
    parent.erase(path.back().index);
  }
  set_field(root, to_parent, std::move(parent));
}

std::string with_dots_only(std::string_view field) {
  return replace_all(replace_all(std::string(field), "[", "."), "]", "");
}

bool is_within(std::string_view field, std::string_view outer) {
  return (with_dots_only(field) + ".").starts_with(with_dots_only(outer) + ".");
}

}  // namespace davit
