#include "base/version.hpp"

#include <iostream>

#include "command.hpp"

namespace davit::cli {

Command version_command() {
  return {
      .name = "version",
      .summary = "Print the version",
      .run =
          [](const Arguments&, Console&) {
            std::cout << "davit version " << version() << '\n';
            return exit_success;
          },
  };
}

}  // namespace davit::cli
