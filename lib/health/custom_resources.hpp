// Readiness of custom resources: rules for the kinds that davit knows, and the conventions for all others.
#pragma once

#include "health/conditions.hpp"

namespace davit::health {

// Null for an unknown kind.
ReadinessRule known_custom_rule(const ObjectId& id);

Readiness by_convention(const Json& body);

// What the controller of a deleted resource says is going wrong; empty if nothing.
std::string delete_failure(const Json& body);

}  // namespace davit::health
