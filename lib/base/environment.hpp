// The process's environment variables, which davit reads and never changes.
#pragma once

#include <cstdlib>
#include <string>

namespace davit {

// Empty when it is not set.
inline std::string environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

}  // namespace davit
