#include "schema/shape.hpp"

#include <cmath>

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text.hpp"
#include "object/field_path.hpp"

namespace davit::schema {
namespace {

// A CRD's schema need not have these, and cannot narrow which of them there are.
const Json& standard_fields() {
  static const Json fields = Json::parse(R"({"apiVersion": {}, "kind": {}, "metadata": {"properties": {
    "annotations": {}, "creationTimestamp": {}, "deletionGracePeriodSeconds": {}, "deletionTimestamp": {},
    "finalizers": {}, "generateName": {}, "generation": {}, "labels": {}, "managedFields": {}, "name": {},
    "namespace": {}, "ownerReferences": {}, "resourceVersion": {}, "selfLink": {}, "uid": {}}}})");
  return fields;
}

std::string type_of(const Json& value) {
  if (!value.is_number()) return value.type_name();
  return std::trunc(value.get<double>()) == value.get<double>() ? "integer" : "number";
}

// Empty for any.
std::vector<std::string> types_allowed_by(const Json& schema) {
  if (true_at(schema, "x-kubernetes-int-or-string") || text_at(schema, "format") == "int-or-string") {
    return {"integer", "string"};
  }
  return has(schema, "type") ? std::vector{text_at(schema, "type")} : std::vector<std::string>{};
}

std::string in_users_words(const std::string& type) {
  if (type == "object") return "a map";
  if (type == "array") return "a list";
  if (type == "boolean") return "true or false";
  return (type == "integer" ? "an " : "a ") + type;
}

std::string hint_about_type(const std::string& found, const std::vector<std::string>& allowed) {
  if (is_among("string", allowed) && found != "object" && found != "array") return "Put it in quotes.";
  if (is_among("array", allowed) && found == "object") return "Begin each item with a dash.";
  return {};
}

std::string reference_in(const Json& schema) {
  const std::vector<Json>& parts = list_at(schema, "allOf");
  return text_at(parts.size() == 1 ? parts.front() : schema, "$ref");
}

// Some versions call it a string, and all take a number.
bool is_quantity(const Json& value) {
  static const RE2 form(R"(\s*[+-]?[\d.]+([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?\s*)");
  return value.is_null() || value.is_number() || RE2::FullMatch(text_of(value), form);
}

class Shaper {
 public:
  Shaper(const Json& named, Shaped& result) : named_(named), result_(result) {}

  // `keeps_unknown` holds for all below a schema that says so, as it does for an apply.
  void shape_map(Json& map, const Json& schema, const std::string& path, bool keeps_unknown) {
    const Json& properties = at(schema, "properties");
    const Json& others = at(schema, "additionalProperties");
    const bool is_resource = path.empty() || true_at(schema, "x-kubernetes-embedded-resource");
    std::vector<std::string> dropped;
    for (const auto& [key, value] : map.items()) {
      const bool is_standard = is_resource && standard_fields().contains(key) && (named_.is_null() || !path.empty());
      const bool is_known = is_standard || properties.contains(key);
      const Json& its = is_known ? member(is_standard ? standard_fields() : properties, key) : others;
      if (!is_known && others.is_null() && !properties.empty() && !keeps_unknown) {
        report_unknown(map, properties, path, key);
        dropped.push_back(key);
      } else if (value.is_null() ? its.is_object() && !true_at(its, "nullable")
                                 : !shape(value, its, field_of(path, key), keeps_unknown && !is_standard)) {
        dropped.push_back(key);
      }
    }
    for (const std::string& key : dropped) map.erase(key);
    // The defaults in the server's own documents are only Go's zero values.
    for_each_member(properties, "", [&](const std::string& key, const Json& its) {
      if (!named_.is_null() || !has(its, "default") || map.contains(key)) return;
      shape(map[key] = at(its, "default"), its, field_of(path, key), true);
    });
  }

 private:
  // The one of `named_` that the schema stands for, if any.
  [[nodiscard]] const Json* referred_by(const Json& schema) const {
    const std::string reference = reference_in(schema);
    return reference.empty() ? nullptr : &member(named_, reference.substr(reference.rfind('/') + 1));
  }

  bool refuse(const std::string& path, const std::string& expected, std::string hint) {
    result_.errors.push_back({path, path + ": expected " + expected, std::move(hint)});
    result_.lacking.push_back(path);
    return false;
  }

  // False if it is of the wrong type.
  bool shape(Json& value, const Json& given, const std::string& path, bool keeps_unknown) {
    if (reference_in(given).ends_with(".Quantity")) {
      return is_quantity(value) || refuse(path, "a quantity", "Write it like 2, 500m, 1G or 512Mi.");
    }
    const Json* referred = referred_by(given);
    const Json& schema = referred != nullptr ? *referred : given;
    if (value.is_null() || !schema.is_object()) return true;
    const std::string found = type_of(value);
    std::vector<std::string> allowed = types_allowed_by(schema);
    if (!allowed.empty() && !is_among(found, allowed) && (found != "integer" || !is_among("number", allowed))) {
      const std::string hint = hint_about_type(found, allowed);
      std::ranges::transform(allowed, allowed.begin(), in_users_words);
      return refuse(path, join(allowed, " or ") + ", but found " + in_users_words(found), hint);
    }
    keeps_unknown = keeps_unknown || true_at(schema, "x-kubernetes-preserve-unknown-fields");
    if (value.is_object()) shape_map(value, schema, path, keeps_unknown);
    for (std::size_t i = 0; value.is_array() && i < value.size(); ++i) {
      if (!shape(value[i], at(schema, "items"), fmt::format("{}[{}]", path, i), keeps_unknown)) value[i] = nullptr;
    }
    return true;
  }

  void report_unknown(const Json& map, const Json& properties, const std::string& path, const std::string& key) {
    std::vector<std::string> unused;
    for_each_member(properties, "", [&](const std::string& name, const Json&) {
      if (!map.contains(name)) unused.push_back(name);
    });
    std::string hint;
    if (const std::string meant = nearest(key, unused); !meant.empty()) {
      hint = fmt::format("Did you mean {}?", meant);
      result_.lacking.push_back(field_of(path, meant));
    } else if (const std::string holder = holder_of(key, map, properties); !holder.empty()) {
      hint = fmt::format("Did you mean to put it under {}?", holder);
    }
    result_.errors.push_back({field_of(path, key), field_of(path, key) + ": unknown field", hint});
  }

  // A field that is indented too little is known to one of its neighbours.
  [[nodiscard]] std::string holder_of(const std::string& key, const Json& map, const Json& properties) const {
    for (const auto& [name, value] : map.items()) {
      const Json* schema = &member(properties, name);
      if (value.is_array()) schema = &at(*schema, "items");
      if (const Json* referred = referred_by(*schema)) schema = referred;
      if (at(*schema, "properties").contains(key)) return name;
    }
    return {};
  }

  const Json& named_;
  Shaped& result_;
};

}  // namespace

bool Shaped::explains(const FieldError& error) const {
  return std::ranges::any_of(lacking, [&](const std::string& field) { return is_within(error.field, field); });
}

Shaped shape(const Object& object, const Json& schema, const Json& named) {
  Shaped result{object.body()};
  Shaper(named, result).shape_map(result.body, schema, "", true_at(schema, "x-kubernetes-preserve-unknown-fields"));
  return result;
}

Shaped shape_by_document(const Object& object, const Json& document) {
  const Json& named = at(document, "components.schemas");
  const Json kind = {
      {"group", object.id().group}, {"version", version_of(object.api_version())}, {"kind", object.id().kind}};
  const auto found = std::ranges::find_if(
      named, [&](const Json& each) { return is_among(kind, list_at(each, "x-kubernetes-group-version-kind")); });
  return found == named.end() ? Shaped{object.body()} : shape(object, *found, named);
}

}  // namespace davit::schema
