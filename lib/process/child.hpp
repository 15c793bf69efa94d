// Runs a program, without a shell, and collects what it prints.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/time.hpp"

namespace davit::process {

// What a program is to read as a file, without its touching the disk.
struct Input {
  std::string bytes;
  bool is_read_again = false;  // Then it is a file in memory, and not a pipe.
};

struct Program {
  std::string description;                       // Such as "the credential plugin aws".
  std::vector<std::string> arguments;            // The first is looked for in PATH.
  std::map<std::string, std::string> variables;  // Besides davit's own.
  std::vector<Input> inputs;
  std::string folder;  // In which it runs; empty for davit's own.
  bool shares_input = false;
  bool shares_errors = false;    // It writes to davit's standard error.
  bool may_leave_agent = false;  // Its output ends when it exits, since an agent may keep the pipe open for good.
  Duration timeout{};
  std::string timeout_hint;

  // Returns the path under which the program finds it.
  std::string add_input(Input input);
};

struct Ended {
  bool succeeded = false;
  std::string output;
  std::string errors;
};

struct NotInstalled : Error {
  using Error::Error;
};

// Blocks until the program has exited and its output has ended. Throws if it cannot be started, takes too long, or
// prints more than 256 MiB. Then, and if davit ends first, it is killed with all that it has started.
Ended run(const Program& program);

}  // namespace davit::process
