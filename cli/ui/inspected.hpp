// The states of objects, as inspect, health and wait print them.
#pragma once

#include "status/inspect.hpp"

namespace davit::cli {

std::string created_of(const status::Inspected& row);

// An entry of `objects`.
Json inspected_json(const status::Inspected& row);

}  // namespace davit::cli
