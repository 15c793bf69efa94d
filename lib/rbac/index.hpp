// Follows an account, or a caller, through a set of objects to all that gives it its rights.
#pragma once

#include "rbac/grants.hpp"
#include "rbac/subjects.hpp"

namespace davit::rbac {

// Objects are named by their position in the set.
class Index {
 public:
  explicit Index(Objects objects);

  [[nodiscard]] const Objects& objects() const { return objects_; }

  [[nodiscard]] std::vector<std::size_t> bindings_of(const Principal& principal) const;

  // A binding's role, and the ClusterRoles that are aggregated into it.
  [[nodiscard]] std::vector<std::size_t> roles_of(const Object& binding) const;

  // The principal's account and token Secrets, the bindings that reach it, and their roles.
  [[nodiscard]] std::vector<std::size_t> identity_of(const Principal& principal) const;

  // What the set grants the principal, in any namespace.
  [[nodiscard]] Rights rights_of(const Principal& principal) const;
  // What it grants to just this subject, and where.
  [[nodiscard]] Grants grants_of(const Subject& subject) const;

 private:
  Objects objects_;
  std::multimap<Subject, std::size_t> bindings_;
  std::multimap<ObjectId, std::size_t> credentials_;  // An account to itself and its token Secrets.
  std::map<ObjectId, std::size_t> roles_;
  std::vector<std::size_t> labelled_cluster_roles_;
};

}  // namespace davit::rbac
