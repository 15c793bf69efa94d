#include "base/version.hpp"

#include "args/command.hpp"
#include "ui/console.hpp"

namespace davit::cli {

Command version_command() {
  return {
      .name = "version",
      .summary = "Print the version",
      .examples = {"davit version"},
      .run =
          [](const Arguments&, Console& console) {
            console.out() << "davit version " << version() << '\n';
            return exit_success;
          },
  };
}

}  // namespace davit::cli
