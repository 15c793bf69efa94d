#include "rbac/grants.hpp"

#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "rbac/subjects.hpp"

namespace davit::rbac {
namespace {

using Words = std::set<std::string>;

// Folds verbs, then names, then resources into as few rules as that gives, granting exactly the same.
Json rules_for(const Rights& rights) {
  std::map<Right, Words> verbs;
  for (const Right& right : rights) verbs[{right.group, right.resource, right.name, ""}].insert(right.verb);
  std::map<std::tuple<std::string, std::string, Words, bool>, Words> names;
  for (const auto& [target, its_verbs] : verbs) {
    Words& list = names[{target.group, target.resource, its_verbs, target.name.empty()}];
    if (!target.name.empty()) list.insert(target.name);
  }
  std::map<std::tuple<bool, std::string, Words, Words>, Words> resources;
  for (const auto& [key, its_names] : names) {
    const auto& [group, resource, its_verbs, unnamed] = key;
    resources[{resource.starts_with('/'), group, its_names, its_verbs}].insert(resource == "/*" ? "*" : resource);
  }

  Json rules = Json::array();
  for (const auto& [key, its_resources] : resources) {
    const auto& [are_urls, group, its_names, its_verbs] = key;
    Json& rule = rules.emplace_back();
    rule["verbs"] = its_verbs;
    rule[are_urls ? "nonResourceURLs" : "resources"] = its_resources;
    if (!are_urls) rule["apiGroups"].push_back(group);
    if (!its_names.empty()) rule["resourceNames"] = its_names;
  }
  return rules;
}

// Without those that a wider one of the same place, or of the whole cluster, already gives.
std::map<std::string, Rights> by_namespace(const Grants& grants) {
  Grants wide;
  for (const Grant& grant : grants)
    if (grant.right.name.empty() || grant.ns.empty()) wide.insert(grant);
  std::map<std::string, Rights> places;
  for (const Grant& grant : grants) {
    const bool redundant = std::ranges::any_of(wide, [&](const Grant& other) {
      return (other.ns.empty() || other.ns == grant.ns) && other != grant && covers(other.right, grant.right);
    });
    if (!redundant) places[grant.ns].push_back(grant.right);
  }
  return places;
}

Json subject_for(const std::string& user) {
  if (const auto account = account_of(user)) {
    return {{"kind", account->kind}, {"namespace", account->ns}, {"name", account->name}};
  }
  return {{"apiGroup", kinds::rbac_group}, {"kind", "User"}, {"name", user}};
}

}  // namespace

void add_verbs(Grants& grants, const ApiResource& resource, const ObjectId& id,
               std::initializer_list<const char*> verbs) {
  for (const char* verb : verbs) grants.insert({id.ns, {resource.group, resource.plural, id.name, verb}});
}

Escalation escalation_for(const Object& written, const Object* role) {
  const bool binds = kinds::is_binding(written.id());
  const ObjectId target = binds ? role_of(written) : written.id();
  const std::string plural = kinds::resource_of({target.group, target.kind}).plural;
  Escalation escalation{.verb = {written.id().ns, {target.group, plural, target.name, binds ? "bind" : "escalate"}},
                        .role_known = role != nullptr};
  escalation.holding_suffices =
      role != nullptr && (!has(role->body(), "aggregationRule") || (binds && has(role->body(), "rules")));
  if (!escalation.holding_suffices) return escalation;
  for (const Right& right : rights_of(*role)) {
    // A Role cannot hold a URL, so such a right can only come from the whole cluster.
    escalation.held.insert({right.resource.starts_with('/') ? "" : written.id().ns, right});
  }
  return escalation;
}

Objects roles_granting(const Grants& grants, const std::string& user, const std::string& name) {
  Objects objects;
  for (const auto& [ns, rights] : by_namespace(grants)) {
    const std::string kind((ns.empty() ? kinds::cluster_role : kinds::role).kind);
    Json role = {
        {"apiVersion", kinds::resource_of(kinds::role).api_version()}, {"kind", kind}, {"metadata", {{"name", name}}}};
    if (!ns.empty()) role["metadata"]["namespace"] = ns;
    Json binding = role;
    binding["kind"] = kind + "Binding";
    binding["roleRef"] = {{"apiGroup", kinds::rbac_group}, {"kind", kind}, {"name", name}};
    binding["subjects"].push_back(subject_for(user));
    role["rules"] = rules_for(rights);
    objects.emplace_back(std::move(role));
    objects.emplace_back(std::move(binding));
  }
  return objects;
}

}  // namespace davit::rbac
