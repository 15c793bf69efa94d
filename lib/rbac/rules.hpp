// RBAC rules, taken apart into single rights that can be compared.
#pragma once

#include "object/object.hpp"

namespace davit::rbac {

// Any part may be "*".
struct Right {
  std::string group;
  std::string resource;  // A plural, perhaps with "/subresource"; or a non-resource URL, which starts with "/".
  std::string name;      // Empty for objects of any name.
  std::string verb;

  auto operator<=>(const Right&) const = default;
};

using Rights = std::vector<Right>;

Rights rights_in(const std::vector<Json>& rules);
Rights rights_of(const Object& role);

bool covers(const Right& held, const Right& wanted);
bool allows(const Rights& held, const Right& wanted);

// Whether these rights suffice to take a finalizer off a resource, as its controller's must.
bool may_finalize(const Rights& held, std::string_view group, std::string_view plural);
// Whether the rights suffice to write a resource's status.
bool may_report(const Rights& held, std::string_view group, std::string_view plural);

}  // namespace davit::rbac
