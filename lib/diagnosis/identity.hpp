// Whether a resource still has the account that it names, and that account its rights.
#pragma once

#include "diagnosis/access.hpp"
#include "diagnosis/chain.hpp"

namespace davit::diagnosis {

// A right that a controller says that it was refused. Nothing if none of `messages` says so of this account.
std::optional<rbac::Grant> denial_in(const std::vector<std::string>& messages, const ObjectId& account);

// Whether rights can help the resource although its account is gone: its controller may impersonate the account, and
// need no token of it.
bool may_be_impersonated(const Object& resource, Access& access);

// For one that is being deleted, or that is live. `messages` are its controller's.
std::vector<Link> identity_causes(const Object& resource, const std::vector<std::string>& messages, Access& access);

}  // namespace davit::diagnosis
