#include "args/command.hpp"
#include "scripts.hpp"
#include "ui/console.hpp"

namespace davit::cli {

Command completion_command(Arguments& arguments) {
  return {
      .name = "completion",
      .summary = "Print the completion script for bash, zsh or fish",
      .examples = {"source <(davit completion bash)", "davit completion fish | source"},
      .flags = {{"SHELL", &arguments.shell, "SHELL", "bash, zsh or fish", true, {"bash", "zsh", "fish"}}},
      .run =
          [](const Arguments& given, Console& console) {
            console.out() << completion_script(given.shell);
            return exit_success;
          },
  };
}

}  // namespace davit::cli
