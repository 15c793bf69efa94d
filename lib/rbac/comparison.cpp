#include "rbac/comparison.hpp"

#include "base/text.hpp"
#include "kinds/builtin.hpp"

namespace davit::rbac {
namespace {

// A set can be large, so it is searched only for the few resources that could cover this one.
bool holds(const Grants& held, const std::string& ns, const Right& wanted) {
  const std::string& resource = wanted.resource;
  std::set<std::string> resources{resource, "*", "*" + resource.substr(std::min(resource.find('/'), resource.size()))};
  for (std::size_t size = 1; resource.starts_with('/') && size <= resource.size(); ++size) {
    resources.insert(resource.substr(0, size) + "*");
  }
  for (const std::string& group : std::set<std::string>{wanted.group, "*"}) {
    for (const std::string& each : resources) {
      for (const Right& right : {Right{group, each, wanted.name, wanted.verb}, Right{group, each, wanted.name, "*"},
                                 Right{group, each, "", wanted.verb}, Right{group, each, "", "*"}}) {
        if (held.contains({ns, right}) && covers(right, wanted)) return true;
      }
    }
  }
  return false;
}

std::string target_of(const Right& right) {
  const std::size_t slash = std::min(right.resource.find('/'), right.resource.size());
  const bool is_all = right.resource == "*";
  if (is_all && right.group == "*" && right.name.empty()) return "everything";
  std::string text = right.resource;
  if (!right.group.empty()) text.insert(slash, "." + right.group);
  if (is_all && right.group.empty()) text = "all core resources";
  return right.name.empty() ? text : text + " named " + right.name;
}

int rank_of(const Right& right) {
  if (right.resource == "*" || right.verb.empty()) return 0;
  return right.resource == "secrets" ? 1 : 2;
}

}  // namespace

Grants beyond(Grants grants, const Grants& held) {
  std::erase_if(grants, [&](const Grant& grant) {
    return held.contains(grant) ||
           (!held.empty() && (holds(held, grant.ns, grant.right) || holds(held, "", grant.right)));
  });
  return grants;
}

Grants grants_in(const Object& role) {
  Grants grants;
  for (Right& right : rights_of(role)) grants.insert({"", std::move(right)});
  return grants;
}

Object unread_role(const ObjectId& id) {
  Json rule = {
      {"apiGroups", Json::array({""})}, {"resources", Json::array({id.str(id.ns)})}, {"verbs", Json::array({""})}};
  return Object(Json{{"apiVersion", kinds::resource_of({id.group, id.kind}).api_version()},
                     {"kind", id.kind},
                     {"metadata", {{"name", id.name}, {"namespace", id.ns}}},
                     {"rules", Json::array({std::move(rule)})}});
}

std::vector<std::string> clauses_of(const Grants& grants, std::string_view everywhere) {
  using Names = std::vector<std::string>;
  std::map<std::tuple<int, std::string, std::string>, Names> verbs;
  for (const auto& [ns, right] : grants) verbs[{rank_of(right), ns, target_of(right)}].push_back(right.verb);
  std::map<std::tuple<int, std::string, std::string>, Names> targets;
  for (const auto& [key, its_verbs] : verbs) {
    const auto& [rank, ns, target] = key;
    targets[{rank, ns, is_among("*", its_verbs) ? "every verb" : join(its_verbs, ", ")}].push_back(target);
  }
  std::map<std::pair<int, std::string>, Names> places;
  for (const auto& [key, its_targets] : targets) {
    const auto& [rank, ns, its_verbs] = key;
    places[{rank, (its_verbs.empty() ? "the rights of " : its_verbs + " on ") + join(its_targets, ", ")}].push_back(ns);
  }
  Names clauses;
  for (const auto& [key, namespaces] : places) {
    clauses.push_back(key.second +
                      (namespaces.front().empty() ? std::string(everywhere) : " in " + some_of(namespaces)));
  }
  return clauses;
}

}  // namespace davit::rbac
