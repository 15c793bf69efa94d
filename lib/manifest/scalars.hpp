// What a YAML scalar means to kubectl, which follows YAML 1.1: "yes" is a boolean and 0644 is octal.
#pragma once

#include "base/json.hpp"

namespace davit::manifest {

// The value of an unquoted, untagged scalar. Infinity and NaN, which JSON cannot hold, give a discarded value.
Json plain_scalar(std::string_view text);

}  // namespace davit::manifest
