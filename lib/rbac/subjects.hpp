// Who a binding grants to, and who an account or a caller is.
#pragma once

#include "object/object.hpp"

namespace davit::rbac {

// A ServiceAccount subject is the user that it stands for.
struct Subject {
  bool is_group = false;
  std::string name;

  auto operator<=>(const Subject&) const = default;
};

struct Principal {
  std::string user;
  std::vector<std::string> groups;

  [[nodiscard]] std::vector<Subject> subjects() const;
  // Without the groups that every account is in. A binding to everyone is nobody's in particular.
  [[nodiscard]] Principal without_universal_groups() const;
};

Principal principal_of(const ObjectId& account);
// Just that user or group, without the groups that it is in.
Principal alone(const Subject& subject);
// Nothing for a group, or for a user that is no account.
std::optional<ObjectId> account_of(const Subject& subject);
std::optional<ObjectId> account_of(std::string_view user);

std::vector<Subject> subjects_of(const Object& binding);
ObjectId role_of(const Object& binding);

bool reaches(const Object& binding, const Principal& principal);

}  // namespace davit::rbac
