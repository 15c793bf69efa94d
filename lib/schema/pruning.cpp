#include "schema/pruning.hpp"

#include "schema/shape.hpp"

namespace davit::schema {
namespace {

bool keeps_unknown_fields(const Json& schema) { return true_at(schema, "x-kubernetes-preserve-unknown-fields"); }

// Null if the schema does not speak of the key.
const Json& schema_of_member(const Json& schema, const std::string& key) {
  const Json& named = member(at(schema, "properties"), key);
  const Json& others = at(schema, "additionalProperties");
  return !named.is_null() || others == false ? named : others;
}

// A list that keeps unknown fields passes that on to its items.
void find_pruned(const Json& value, const Json& schema, const std::string& path, bool list_keeps,
                 std::set<std::string>& found) {
  const bool keeps = list_keeps || keeps_unknown_fields(schema);
  for (const Json& item : list_at(value, "")) find_pruned(item, at(schema, "items"), path + "[]", keeps, found);
  const bool is_resource = path.empty() || true_at(schema, "x-kubernetes-embedded-resource");
  for_each_member(value, "", [&](const std::string& key, const Json& inner) {
    if (is_resource && is_among(key, {"apiVersion", "kind", "metadata"})) return;
    if (const Json& its = schema_of_member(schema, key); !its.is_null()) {
      find_pruned(inner, its, field_of(path, key), false, found);
    } else if (!keeps) {
      found.insert(field_of(path, key));
    }
  });
}

}  // namespace

std::set<std::string> pruned_fields(const Json& resource, const Json& schema) {
  std::set<std::string> found;
  find_pruned(resource, schema, "", false, found);
  return found;
}

bool keeps_all_fields(const Json& before, const Json& after) {
  if (before == after) return true;
  const bool was_open = keeps_unknown_fields(before) || has(before, "additionalProperties");
  if (keeps_unknown_fields(before) && !keeps_unknown_fields(after)) return false;
  if (true_at(before, "x-kubernetes-embedded-resource") && !true_at(after, "x-kubernetes-embedded-resource"))
    return false;
  for (const char* inner : {"items", "additionalProperties"}) {
    if (has(before, inner) != has(after, inner) || !keeps_all_fields(at(before, inner), at(after, inner))) return false;
  }
  return std::ranges::all_of(keys_of_either(at(before, "properties"), at(after, "properties")), [&](const auto& key) {
    const Json& old = member(at(before, "properties"), key);
    const Json& next = member(at(after, "properties"), key);
    if (old.is_null()) return !was_open;
    return next.is_null() ? keeps_unknown_fields(after) : keeps_all_fields(old, next);
  });
}

}  // namespace davit::schema
