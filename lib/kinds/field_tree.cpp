#include "kinds/field_tree.hpp"

namespace davit::kinds {
namespace {

std::string key_of_item(const Json& item) {
  return text_at(item, "name").empty() ? "[]" : "[name=" + text_at(item, "name") + "]";
}

void add_fields(const Json& tree, const Json& value, const FieldPath& path, std::vector<FieldPath>& fields) {
  if (tree.is_null() || value.is_null()) return;
  if (!tree.is_object()) fields.push_back(path);
  for (std::size_t index = 0; const Json& item : list_at(value, "")) {
    FieldPath below = path;
    below.push_back({.kind = PathPart::Kind::index, .index = index++});
    add_fields(member(tree, key_of_item(item)), item, below, fields);
  }
  for_each_member(tree, "", [&](const std::string& key, const Json& branch) {
    add_fields(branch, member(value, key), path / key, fields);
  });
}

}  // namespace

Json field_tree(const Json& value, const Json& twin, const ScalarTest& test) {
  if (!value.is_structured()) return test(value, twin) ? Json(true) : Json();
  Json tree;
  const auto add = [&](const std::string& key, const Json& branch) {
    if (!branch.is_null()) tree[key].merge_patch(branch);
  };
  const std::vector<Json>& twins = list_at(twin, "");
  for (std::size_t index = 0; const Json& item : list_at(value, "")) {
    add(key_of_item(item), field_tree(item, index < twins.size() ? twins[index] : Json(), test));
    ++index;
  }
  for_each_member(value, "", [&](const std::string& key, const Json& below) {
    add(key, field_tree(below, member(twin, key), test));
  });
  return tree;
}

std::vector<FieldPath> fields_of_tree(const Json& tree, const Json& value) {
  std::vector<FieldPath> fields;
  add_fields(tree, value, {}, fields);
  return fields;
}

}  // namespace davit::kinds
