#include "kinds/crd_changes.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/crd.hpp"

namespace davit::kinds {
namespace {

class SchemaComparison {
 public:
  SchemaComparison(std::string version, std::vector<std::string>& found)
      : version_(std::move(version)), found_(found) {}

  void compare(const Json& before, const Json& after, const std::string& path) {
    if (before == after) return;
    compare_constraints(before, after, path);
    const bool keeps_unknown =
        true_at(after, "x-kubernetes-preserve-unknown-fields") || has(after, "additionalProperties");
    const std::string stem = path.empty() ? "" : path + ".";
    for_each_member(before, "properties", [&](const std::string& name, const Json& schema) {
      const Json& next = member(at(after, "properties"), name);
      if (!next.is_null()) compare(schema, next, stem + name);
      if (next.is_null() && !keeps_unknown) note(stem + name, "is removed");
    });
    for (const std::string& name : texts_at(after, "required")) {
      const bool defaulted = has(member(at(after, "properties"), name), "default");
      if (!defaulted && !is_among(name, texts_at(before, "required"))) note(stem + name, "becomes required");
    }
    for (const char* inner : {"items", "additionalProperties"}) {
      if (at(before, inner).is_object() && at(after, inner).is_object()) {
        compare(at(before, inner), at(after, inner), path + "[*]");
      }
    }
    if (true_at(before, "x-kubernetes-preserve-unknown-fields") && !keeps_unknown) {
      note(path, "no longer keeps unknown fields");
    }
  }

 private:
  void compare_constraints(const Json& before, const Json& after, const std::string& path) {
    const auto gets = [&](const char* key) { note(path, fmt::format("gets the {} {}", key, to_json(at(after, key)))); };
    for (const char* key : {"type", "pattern", "format"}) {
      if (has(after, key) && at(before, key) != at(after, key)) gets(key);
    }
    for (const char* key : {"maximum", "maxLength", "maxItems", "maxProperties"}) {
      if (has(after, key) && (!has(before, key) || at(after, key) < at(before, key))) gets(key);
    }
    for (const char* key : {"minimum", "minLength", "minItems", "minProperties"}) {
      if (has(after, key) && (!has(before, key) || at(after, key) > at(before, key))) gets(key);
    }
    const auto still_allowed = [&](const Json& value) { return is_among(value, list_at(after, "enum")); };
    if (has(after, "enum") && (!has(before, "enum") || !std::ranges::all_of(list_at(before, "enum"), still_allowed))) {
      gets("enum");
    }
    if (true_at(before, "nullable") && !true_at(after, "nullable")) note(path, "may no longer be null");
    for (const Json& rule : list_at(after, "x-kubernetes-validations")) {
      const auto same = [&](const Json& old) { return at(old, "rule") == at(rule, "rule"); };
      if (std::ranges::none_of(list_at(before, "x-kubernetes-validations"), same)) {
        note(path, "gets the rule " + text_at(rule, "rule"));
      }
    }
  }

  void note(const std::string& path, const std::string& what) {
    found_.push_back(fmt::format("{}: {} {}", version_, path.empty() ? "the resource" : path, what));
  }

  std::string version_;
  std::vector<std::string>& found_;
};

struct SchemaChanges {
  std::size_t added = 0;
  std::size_t removed = 0;
  std::size_t changed = 0;
  bool descriptions = false;

  void count(const Json& before, const Json& after) {
    if (before == after) return;
    bool differs = false;
    for (const std::string& key : keys_of_either(before, after)) {
      const Json& old = member(before, key);
      const Json& next = member(after, key);
      if (key == "properties") {
        count_fields(old, next);
      } else if (is_among(key, {"items", "additionalProperties"}) && old.is_object() && next.is_object()) {
        count(old, next);
      } else if (old != next && (!old.is_null() || next != false)) {
        (key == "description" ? descriptions : differs) = true;
      }
    }
    changed += differs ? 1 : 0;
  }

  void count_fields(const Json& before, const Json& after) {
    for_each_member(after, "", [&](const std::string& key, const Json&) { added += before.contains(key) ? 0 : 1; });
    for_each_member(before, "", [&](const std::string& key, const Json& schema) {
      removed += after.contains(key) ? 0 : 1;
      if (after.contains(key)) count(schema, member(after, key));
    });
  }
};

}  // namespace

std::vector<std::string> risks_of_update(const Object& live, const Object& manifest) {
  std::vector<std::string> risks;
  for (const Json& version : list_at(live.body(), "spec.versions")) {
    const std::string& name = text_at(version, "name");
    if (true_at(version_named(manifest, name), "served")) {
      SchemaComparison(name, risks).compare(schema_of(live, name), schema_of(manifest, name), "");
    } else if (true_at(version, "served")) {
      risks.push_back(name + " is no longer served");
    }
  }
  return risks;
}

std::string summary_of_schema_changes(const Object& live, const Object& manifest) {
  SchemaChanges found;
  for (const Json& version : list_at(live.body(), "spec.versions")) {
    const std::string& name = text_at(version, "name");
    if (!version_named(manifest, name).is_null()) found.count(schema_of(live, name), schema_of(manifest, name));
  }
  std::vector<std::string> counts;
  for (const auto& [count, how] :
       {std::pair{found.added, "added"}, {found.removed, "removed"}, {found.changed, "changed"}}) {
    if (count > 0)
      counts.push_back(fmt::format("{} {}", counts.empty() ? count_of(count, "field") : std::to_string(count), how));
  }
  return join_filled({join(counts, ", "), found.descriptions ? "descriptions changed" : ""}, "; ");
}

}  // namespace davit::kinds
