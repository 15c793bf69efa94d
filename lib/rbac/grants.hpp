// Rights that someone needs, each in its place, and the roles and bindings that would give them.
#pragma once

#include "object/discovery.hpp"
#include "rbac/rules.hpp"

namespace davit::rbac {

struct Grant {
  std::string ns;  // Empty for the whole cluster.
  Right right;

  auto operator<=>(const Grant&) const = default;
};

using Grants = std::set<Grant>;

// An empty name in `id` stands for every object of the resource.
void add_verbs(Grants& grants, const ApiResource& resource, const ObjectId& id,
               std::initializer_list<const char*> verbs);

// Kubernetes lets someone write a role or binding only if they hold all that it grants, or else hold one verb.
struct Escalation {
  Grant verb;  // escalate or bind, on that role.
  Grants held;
  bool role_known = true;
  bool holding_suffices = true;  // Not so for an aggregated role, whose rules are not known beforehand.
};

// `role` is the object itself, or the role that a binding refers to; null if that is unknown.
Escalation escalation_for(const Object& written, const Object* role);

// A ClusterRole, and a Role for each namespace, with their bindings; all are called `name`.
Objects roles_granting(const Grants& grants, const std::string& user, const std::string& name);

}  // namespace davit::rbac
