// The table of commands, and the one place where errors become exit codes.
#include <iostream>

#include "console.hpp"
#include "flags.hpp"
#include "parser.hpp"
#include "signals.hpp"

namespace davit::cli {
namespace {

Command all_commands(Arguments& arguments) {
  return {
      .name = "davit",
      .summary = "Deploys a set of Kubernetes manifests as one app, in dependency order",
      .flags = global_flags(arguments),
      .subcommands = {deploy_command(arguments), diff_command(arguments), delete_command(arguments),
                      graph_command(arguments), list_command(arguments), inspect_command(arguments),
                      rbac_command(arguments), guard_command(arguments), service_account_command(arguments),
                      version_command()},
  };
}

int run(std::vector<std::string> words) {
  Console console;
  try {
    Arguments arguments;
    const Command root = all_commands(arguments);
    const Command* command = parse(root, std::move(words));
    if (command == nullptr) return exit_success;
    console.choose_colour(arguments.color);
    const int code = command->run(arguments, console);
    if (!std::cout.flush() && errno != EPIPE) throw Error("cannot write to standard output");
    return code;
  } catch (const Error& error) {
    console.error(error.problems());
  } catch (const std::bad_alloc&) {
    console.error({{"out of memory"}});
  } catch (const std::exception& error) {
    console.error({{std::string("this is a fault in davit: ") + error.what()}});
  }
  return exit_error;
}

}  // namespace
}  // namespace davit::cli

int main(int argc, char** argv) {
  davit::cli::handle_signals();
  return davit::cli::run({argv + 1, argv + argc});
}
