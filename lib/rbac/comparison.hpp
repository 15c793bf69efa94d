// What one set of grants gives that another does not, and how to say it.
#pragma once

#include "rbac/grants.hpp"

namespace davit::rbac {

// The `grants` that nothing in `held` covers.
Grants beyond(Grants grants, const Grants& held);

// The rules of a role, as if it were bound in the whole cluster.
Grants grants_in(const Object& role);

// Stands in for a role that cannot be read. Its one right is described as "the rights of" that role.
Object unread_role(const ObjectId& id);

// Such as "get, list on secrets, pods in shop". Those with a wildcard come first, then those on Secrets.
// `everywhere` ends a clause that has no namespace.
std::vector<std::string> clauses_of(const Grants& grants, std::string_view everywhere);

}  // namespace davit::rbac
