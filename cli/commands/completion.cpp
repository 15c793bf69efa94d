#include "commands/commands.hpp"
#include "scripts.hpp"

namespace davit::cli {

Command completion_command(Session& session) {
  const auto shell = std::make_shared<std::string>();
  return {
      .name = "completion",
      .summary = "Print the completion script for bash, zsh or fish",
      .examples = {"source <(davit completion bash)", "davit completion fish | source"},
      .flags = {{"SHELL", shell.get(), "SHELL", "bash, zsh or fish", true, {"bash", "zsh", "fish"}}},
      .run =
          [shell, &session] {
            session.console.out() << completion_script(*shell);
            return exit_success;
          },
  };
}

}  // namespace davit::cli
