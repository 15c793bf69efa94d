// Writes JSON values, with yaml-cpp, as YAML that kubectl, and davit, read back unchanged.
#pragma once

#include "base/json.hpp"

namespace davit::manifest {

// Ends with a newline.
std::string to_yaml(const Json& value);

// A value on one line. A string is quoted only if it would otherwise read as something else.
std::string to_flow_yaml(const Json& value);

// JSON that also survives a YAML parser, which is how the server reads the body of an apply.
std::string to_yaml_safe_json(const Json& value);

}  // namespace davit::manifest
