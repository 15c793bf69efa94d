#include "rbac/rules.hpp"

namespace davit::rbac {
namespace {

bool is_url(const Right& right) { return right.resource.starts_with('/'); }

}  // namespace

bool covers(const Right& held, const Right& wanted) {
  if (is_url(held) != is_url(wanted) || (held.verb != "*" && held.verb != wanted.verb)) return false;
  if (is_url(held)) {
    return held.resource.ends_with('*') ? wanted.resource.starts_with(held.resource.substr(0, held.resource.size() - 1))
                                        : held.resource == wanted.resource;
  }
  const bool resource = held.resource == "*" || held.resource == wanted.resource ||
                        (held.resource.starts_with("*/") && wanted.resource.ends_with(held.resource.substr(1)));
  return resource && (held.group == "*" || held.group == wanted.group) &&
         (held.name.empty() || held.name == wanted.name);
}

Rights rights_in(const std::vector<Json>& rules) {
  Rights rights;
  for (const Json& rule : rules) {
    std::vector<std::string> names = texts_at(rule, "resourceNames");
    if (names.empty()) names.emplace_back();
    for (const std::string& verb : texts_at(rule, "verbs")) {
      // The URL "*" is written "/*" here, which tells it from the resource "*".
      for (const std::string& url : texts_at(rule, "nonResourceURLs")) {
        rights.push_back({"", url == "*" ? "/*" : url, "", verb});
      }
      for (const std::string& group : texts_at(rule, "apiGroups")) {
        for (const std::string& resource : texts_at(rule, "resources")) {
          for (const std::string& name : names) rights.push_back({group, resource, name, verb});
        }
      }
    }
  }
  return rights;
}

Rights rights_of(const Object& role) { return rights_in(list_at(role.body(), "rules")); }

bool allows(const Rights& held, const Right& wanted) {
  return std::ranges::any_of(held, [&](const Right& right) { return covers(right, wanted); });
}

bool may_finalize(const Rights& held, std::string_view group, std::string_view plural) {
  return std::ranges::any_of(held, [&](const Right& right) {
    const auto may = [&](const char* subresource, const char* verb) {
      return covers(right, {std::string(group), std::string(plural) + subresource, right.name, verb});
    };
    return may("", "update") || may("", "patch") || may("/finalizers", "update");
  });
}

bool may_report(const Rights& held, std::string_view group, std::string_view plural) {
  const std::string status = std::string(plural) + "/status";
  return std::ranges::any_of(held, [&](const Right& right) {
    return covers(right, {std::string(group), status, right.name, "update"}) ||
           covers(right, {std::string(group), status, right.name, "patch"});
  });
}

}  // namespace davit::rbac
