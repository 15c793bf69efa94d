#include "base/version.hpp"

#include "commands/commands.hpp"

namespace davit::cli {

Command version_command(Session& session) {
  return {
      .name = "version",
      .summary = "Print the version",
      .examples = {"davit version"},
      .run =
          [&session] {
            session.console.out() << "davit version " << version() << '\n';
            return exit_success;
          },
  };
}

}  // namespace davit::cli
