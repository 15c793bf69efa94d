// How a command describes itself. Only parser.cpp knows how the command line is read.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <variant>
#include <vector>

#include "base/time.hpp"

namespace davit::cli {

struct Flag {
  // The targets of flags that are accepted only for the sake of kapp's scripts. `help` gives the reason.
  struct NoEffect {};
  struct Refused {};  // When it is true.

  using Target = std::variant<bool*, std::optional<bool>*, std::string*, std::vector<std::string>*, Duration*,
                              std::size_t*, std::int64_t*, std::optional<std::int64_t>*, NoEffect, Refused>;

  std::string names;  // "-a,--app"; without dashes, a positional argument.
  Target target;
  std::string value_name;  // Empty for a boolean.
  std::string help;
  bool required = false;
  std::vector<std::string> choices;
  std::string variable;                            // Of the environment; it stands in when the flag is not given.
  bool rare = false;                               // Only --help-all lists it.
  std::vector<std::string>* all_values = nullptr;  // Also gets those that the last one wins over.
};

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
