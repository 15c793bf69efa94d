// Finalizers, and which of them are Kubernetes' own.
#pragma once

#include "object/object.hpp"

namespace davit::kinds {

// With those in the spec of a Namespace, but for the one that every Namespace has.
std::vector<std::string> finalizers_of(const Object& object);

// The finalizers that are not Kubernetes' own.
std::vector<std::string> foreign_finalizers(const Object& object);

}  // namespace davit::kinds
