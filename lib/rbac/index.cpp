#include "rbac/index.hpp"

#include "kinds/accounts.hpp"
#include "kinds/names.hpp"
#include "object/selector.hpp"

namespace davit::rbac {
namespace {

// The selectors of the ClusterRoles that Kubernetes brings, which are seldom in the set themselves.
std::vector<Json> builtin_selectors(const ObjectId& role) {
  std::vector<Json> selectors;
  if (!role.is(kinds::cluster_role)) return selectors;
  bool included = false;
  for (const std::string name : {"admin", "edit", "view"}) {
    included = included || role.name == name;
    if (included) selectors.emplace_back()["matchLabels"]["rbac.authorization.k8s.io/aggregate-to-" + name] = "true";
  }
  return selectors;
}

}  // namespace

Index::Index(Objects objects) : objects_(std::move(objects)) {
  for (std::size_t i = 0; i < objects_.size(); ++i) {
    const Object& object = objects_[i];
    if (object.is(kinds::service_account)) credentials_.emplace(object.id(), i);
    if (const auto account = kinds::account_of_token(object)) credentials_.emplace(*account, i);
    if (kinds::is_role(object.id())) roles_.emplace(object.id(), i);
    if (object.is(kinds::cluster_role) && !object.labels().empty()) labelled_cluster_roles_.push_back(i);
    if (!kinds::is_binding(object.id())) continue;
    for (Subject& subject : subjects_of(object)) bindings_.emplace(std::move(subject), i);
  }
}

std::vector<std::size_t> Index::bindings_of(const Principal& principal) const {
  std::set<std::size_t> found;
  for (const Subject& subject : principal.subjects()) {
    for (auto [it, end] = bindings_.equal_range(subject); it != end; ++it) found.insert(it->second);
  }
  return {found.begin(), found.end()};
}

std::vector<std::size_t> Index::roles_of(const Object& binding) const {
  std::vector<std::size_t> found;
  const auto aggregate = [&](const std::vector<Json>& selectors) {
    for (const Json& selector : selectors) {
      for (const std::size_t part : labelled_cluster_roles_) {
        if (!is_among(part, found) && selects(selector, objects_[part].labels())) found.push_back(part);
      }
    }
  };
  const ObjectId role = role_of(binding);
  if (const auto own = roles_.find(role); own != roles_.end()) found.push_back(own->second);
  aggregate(builtin_selectors(role));
  for (std::size_t next = 0; next < found.size();) {
    aggregate(list_at(objects_[found[next++]].body(), "aggregationRule.clusterRoleSelectors"));
  }
  return found;
}

std::vector<std::size_t> Index::identity_of(const Principal& principal) const {
  std::set<std::size_t> found;
  if (const auto account = account_of(principal.user)) {
    for (auto [it, end] = credentials_.equal_range(*account); it != end; ++it) found.insert(it->second);
  }
  for (const std::size_t binding : bindings_of(principal)) {
    found.insert(binding);
    for (const std::size_t role : roles_of(objects_[binding])) found.insert(role);
  }
  return {found.begin(), found.end()};
}

Rights Index::rights_of(const Principal& principal) const {
  Rights rights;
  std::set<ObjectId> seen;
  for (const std::size_t binding : bindings_of(principal)) {
    if (!seen.insert(role_of(objects_[binding])).second) continue;
    if (role_of(objects_[binding]) == make_id(kinds::cluster_role, "", "cluster-admin")) {
      rights.push_back({"*", "*", "", "*"});
    }
    for (const std::size_t role : roles_of(objects_[binding])) append(rights, rbac::rights_of(objects_[role]));
  }
  return rights;
}

Grants Index::grants_of(const Subject& subject) const {
  Grants grants;
  std::set<std::pair<std::string, ObjectId>> seen;
  for (auto [it, end] = bindings_.equal_range(subject); it != end; ++it) {
    const Object& binding = objects_[it->second];
    if (!seen.emplace(binding.id().ns, role_of(binding)).second) continue;
    for (const std::size_t role : roles_of(binding)) {
      for (Right& right : rbac::rights_of(objects_[role])) {
        if (binding.id().ns.empty() || !right.resource.starts_with('/'))
          grants.insert({binding.id().ns, std::move(right)});
      }
    }
  }
  return grants;
}

}  // namespace davit::rbac
