// The readiness of a custom resource without a rule, read from what operators commonly write. docs/readiness.md lists
// that.
#pragma once

#include "health/readiness.hpp"

namespace davit::health {

Readiness by_convention(const Json& body);

// A test for davit/ready-when that holds for the resource as it is.
std::string test_that_holds(const Json& body);

}  // namespace davit::health
