// The table of commands, and the one place where errors become exit codes.
#include <cstdlib>
#include <iostream>
#include <malloc.h>

#include "args/completion.hpp"
#include "args/flags.hpp"
#include "args/manual.hpp"
#include "args/parser.hpp"
#include "ui/console.hpp"
#include "ui/signals.hpp"

namespace davit::cli {
namespace {

Command lacking(std::string name, std::vector<std::string> aliases, std::string instead) {
  return {.name = std::move(name), .aliases = std::move(aliases), .instead = std::move(instead)};
}

Command all_commands(Arguments& arguments, std::string name) {
  return {
      .name = std::move(name),
      .summary = "Deploys a set of Kubernetes manifests as one app, in dependency order",
      .examples = {"davit diff -a shop -n shop -f manifests/", "davit deploy -a shop -n shop -f manifests/"},
      .flags = global_flags(arguments),
      .subcommands = {deploy_command(arguments),
                      diff_command(arguments),
                      delete_command(arguments),
                      rollback_command(arguments),
                      list_command(arguments),
                      inspect_command(arguments),
                      logs_command(arguments),
                      history_command(arguments),
                      graph_command(arguments),
                      rename_command(arguments),
                      rbac_command(arguments),
                      guard_command(arguments),
                      service_account_command(arguments),
                      label_command(arguments),
                      app_change_command(arguments),
                      app_group_command(arguments),
                      completion_command(arguments),
                      version_command(),
                      lacking("config-map", {"cm", "cfg", "config-maps", "configmap", "configmaps"},
                              "Use davit inspect --filter-kind ConfigMap --raw."),
                      lacking("tools", {"t"}, "davit graph -f works on files, without a cluster."),
                      lacking("deploy-config", {}, "davit's own rules are built in; see docs/configuration.md.")},
  };
}

int dispatch(const std::string& program, const std::vector<std::string>& words, Console& console) {
  Arguments arguments;
  const Command root = all_commands(arguments, program.ends_with("kubectl-davit") ? "kubectl davit" : "davit");
  // These two are for the shells' scripts and for the build.
  if (!words.empty() && words[0] == "__complete") {
    for (const std::string& each : candidates_for(root, {words.begin() + 1, words.end()})) std::cout << each << '\n';
    return exit_success;
  }
  if (words.size() == 2 && words[0] == "__manual") {
    std::cout << (words[1] == "man" ? man_page(root) : markdown_manual(root));
    return exit_success;
  }
  Diagnostics remarks;
  const Command* command = parse(root, words, arguments.given, remarks);
  console.configure(arguments);
  console.warn(remarks);
  return command == nullptr ? exit_success : command->run(arguments, console);
}

int run_program(const std::string& program, const std::vector<std::string>& words) {
  Console console(words);
  int code = exit_error;
  try {
    code = dispatch(program, words, console);
  } catch (const Error& error) {
    console.error(error.problems());
  } catch (const std::bad_alloc&) {
    console.error({{"out of memory"}});
  } catch (const std::exception& error) {
    console.error({{std::string("this is a fault in davit: ") + error.what()}});
  }
  console.finish(code);
  if (std::cout.flush() || errno == EPIPE) return code;
  console.error({{"cannot write to standard output"}});
  return exit_error;
}

}  // namespace
}  // namespace davit::cli

int main(int argc, char** argv) {
#ifdef M_MXFAST
  // Sweeping glibc's fast bins, which JSON fills with small blocks, costs more than they save.
  mallopt(M_MXFAST, 0);
#endif
  davit::cli::handle_signals();
  // All output has been flushed, and what is left is only memory.
  std::quick_exit(argc < 1 ? 1 : davit::cli::run_program(argv[0], {argv + 1, argv + argc}));
}
