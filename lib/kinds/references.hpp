// The objects that an object names in its fields.
#pragma once

#include "object/object.hpp"

namespace davit::kinds {

struct Reference {
  ObjectId target;
  std::string field;
};

// Accounts and roles are left to accounts.hpp and rbac/, which follow them further.
std::vector<Reference> references(const Object& object);

}  // namespace davit::kinds
