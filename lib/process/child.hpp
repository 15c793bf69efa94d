// Runs a program, without a shell, and collects its standard output. It shares davit's standard error.
#pragma once

#include <map>
#include <vector>

#include "base/time.hpp"

namespace davit::process {

struct Program {
  std::string description;                       // Such as "the credential plugin aws".
  std::vector<std::string> arguments;            // The first is looked for in PATH.
  std::map<std::string, std::string> variables;  // Besides davit's own.
  bool shares_input = false;
  Duration silence_limit{};
  std::string install_hint;
};

// Blocks until it exits. Nothing if it fails; throws if it cannot be started, or is silent for too long.
std::optional<std::string> output_of(const Program& program);

}  // namespace davit::process
