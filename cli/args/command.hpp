// How a command describes itself. Only parser.cpp knows how the command line is read.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/option.hpp"

namespace davit::cli {

using Flag = Option;

using Flags = std::vector<Flag>;

struct Command {
  std::string name;
  std::vector<std::string> aliases;
  std::string summary;
  std::vector<std::string> examples;
  Flags flags;
  std::function<int()> run;  // Returns the exit code. None for a group of commands.
  std::vector<Command> subcommands;
  bool rare = false;
  std::string instead;  // For a command of kapp's that davit lacks: what to use.

  [[nodiscard]] bool is_called(std::string_view word) const {
    return word == name || std::ranges::find(aliases, word) != aliases.end();
  }
};

enum ExitCode : unsigned char {
  exit_success = 0,
  exit_error = 1,
  exit_no_changes = 2,
  exit_changes = 3,
  exit_not_ready = 3,
  exit_found = 3,
  exit_signalled = 128,  // Plus the number of the signal.
};

}  // namespace davit::cli
