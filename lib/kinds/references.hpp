// The objects that an object names in its fields.
#pragma once

#include "object/object.hpp"

namespace davit::kinds {

struct Reference {
  ObjectId target;
  std::string field;
  std::vector<std::string> keys;  // The keys that the field names of a ConfigMap or Secret.
  bool optional = false;
};

// Accounts and roles are left to accounts.hpp and rbac/, which follow them further.
std::vector<Reference> references(const Object& object);

}  // namespace davit::kinds
