#include "compat/kapp/matchers.hpp"

#include "base/text.hpp"
#include "kinds/builtin.hpp"

namespace davit::compat {
namespace {

Matcher read_matcher(const Json& spec);

Matcher all_of(const Json& list) {
  return [parts = mapped(list_at(list, ""), read_matcher)](const Object& object) {
    return std::ranges::all_of(parts, [&](const Matcher& part) { return part(object); });
  };
}

Matcher by_identity(const std::string& type, const Json& spec) {
  return [type, spec](const Object& object) {
    const ObjectId& id = object.id();
    if (id.kind != text_at(spec, "kind")) return false;
    if (type == "apigroupkindmatcher") return id.group == text_at(spec, "apigroup");
    if (type == "apiversionkindmatcher") return object.api_version() == text_at(spec, "apiversion");
    return id.ns == text_at(spec, "namespace") && id.name == text_at(spec, "name");
  };
}

Matcher by_metadata(const std::string& type, const Json& spec) {
  if (type == "hasnamespacematcher") {
    return [names = texts_at(spec, "names")](const Object& object) {
      return !object.id().ns.empty() && (names.empty() || is_among(object.id().ns, names));
    };
  }
  return [keys = texts_at(spec, "keys")](const Object& object) {
    return std::ranges::all_of(keys, [&](const std::string& key) { return object.annotations().contains(key); });
  };
}

Matcher read_matcher(const Json& spec) {
  if (!spec.is_object() || spec.size() != 1) throw Error("a matcher must be a map with one key, such as allMatcher");
  const std::string& type = spec.begin().key();
  const Json& inner = spec.front();
  if (type == "allmatcher") return [](const Object&) { return true; };
  if (type == "anymatcher") return read_matchers(at(inner, "matchers"));
  if (type == "andmatcher") return all_of(at(inner, "matchers"));
  if (type == "notmatcher") return std::not_fn(read_matcher(at(inner, "matcher")));
  if (type == "customresourcematcher") return [](const Object& object) { return kinds::is_custom(object.id()); };
  if (is_among(type, {"apigroupkindmatcher", "apiversionkindmatcher", "kindnamespacenamematcher"})) {
    return by_identity(type, inner);
  }
  if (is_among(type, {"hasannotationmatcher", "hasnamespacematcher"})) return by_metadata(type, inner);
  if (type != "emptyfieldmatcher") throw Error("there is no matcher " + type);
  return [path = read_path(at(inner, "path"))](const Object& object) {
    return std::ranges::all_of(expand(object.body(), path),
                               [&](const FieldPath& field) { return value_at(object.body(), field).empty(); });
  };
}

}  // namespace

Json with_lower_keys(const Json& value) {
  if (!value.is_structured()) return value;
  Json result = value.is_array() ? Json::array() : Json::object();
  for (const Json& item : list_at(value, "")) result.push_back(with_lower_keys(item));
  for_each_member(value, "", [&](const std::string& key, const Json& below) {
    result[lower(key)] = lower(key) == "additionallabels" ? below : with_lower_keys(below);
  });
  return result;
}

Matcher read_matchers(const Json& list) {
  if (!list.is_null() && !list.is_array()) throw Error("matchers must be a list");
  return [parts = mapped(list_at(list, ""), read_matcher)](const Object& object) {
    return std::ranges::any_of(parts, [&](const Matcher& part) { return part(object); });
  };
}

FieldPath read_path(const Json& list, bool allows_patterns) {
  FieldPath path;
  for (const Json& part : list_at(list, "")) {
    if (part.is_string()) {
      path.push_back({.key = text_of(part)});
    } else if (int_at(part, "index", -1) >= 0) {
      path.push_back({.kind = PathPart::Kind::index, .index = static_cast<std::size_t>(int_at(part, "index"))});
    } else if (true_at(part, "allindexes")) {
      path.push_back({.kind = PathPart::Kind::every_item});
    } else if (at(part, "regex").is_string() && allows_patterns) {
      path.push_back(keys_matching(text_at(part, "regex")));
    } else {
      throw Error(to_json(part) + " cannot be part of this path",
                  "Use a key, {index: N} or {allIndexes: true}; in a copy rule, also {regex: R}.");
    }
  }
  if (path.empty() || path.size() > max_nesting) throw Error("it needs a path: a list of keys");
  return path;
}

}  // namespace davit::compat
