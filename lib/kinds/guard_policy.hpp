// The ValidatingAdmissionPolicy, and its binding, that refuse to delete some objects while one resource exists.
#pragma once

#include "object/object.hpp"

namespace davit::kinds {

// Begins the name of each, and so appears in the message of a denial.
constexpr std::string_view guard_prefix = "davit-guard-";

struct Guard {
  ObjectId resource;
  std::set<ObjectId> guarded;  // Of built-in kinds.
};

Objects guard_objects(const Guard& guard, std::string_view resource_api_version);

// Reads one of those objects back.
std::optional<Guard> guard_in(const Object& object);

}  // namespace davit::kinds
