// The table of commands, and the one place where errors become exit codes.
#include <cstdlib>
#include <iostream>

#include "args/completion.hpp"
#include "args/flags.hpp"
#include "args/manual.hpp"
#include "args/parser.hpp"
#include "commands/commands.hpp"
#include "process/system.hpp"
#include "stack/schema.hpp"
#include "ui/signals.hpp"

namespace davit::cli {
namespace {

Command lacking(std::string name, std::vector<std::string> aliases, std::string instead) {
  return {.name = std::move(name), .aliases = std::move(aliases), .instead = std::move(instead)};
}

constexpr Command (*commands[])(Session&) = {
    deploy_command,          diff_command,  delete_command,     rollback_command,  list_command,       inspect_command,
    doctor_command,          wait_command,  test_command,       health_command,    logs_command,       history_command,
    render_command,          graph_command, rename_command,     release_command,   rbac_command,       guard_command,
    service_account_command, label_command, app_change_command, app_group_command, completion_command, version_command};

// Describing every command would add a twentieth to an unchanged deploy, so this stops at the one that is `called`.
Command root_command(Session& session, std::string name, const std::string& called) {
  Command root{.name = std::move(name),
               .summary = "Deploys a set of Kubernetes manifests as one app, in dependency order",
               .examples = {"davit diff -a shop -n shop -f manifests/", "davit deploy -a shop -n shop -f manifests/"},
               .flags = global_flags(session.global)};
  for (const auto describe : commands) {
    if (root.subcommands.emplace_back(describe(session)).is_called(called)) return root;
  }
  append(root.subcommands,
         {lacking("config-map", {"cm", "cfg", "config-maps", "configmap", "configmaps"},
                  "Use davit inspect --filter-kind ConfigMap --raw."),
          lacking("tools", {"t"}, "davit graph -f works on files, without a cluster."),
          lacking("deploy-config", {}, "davit's own rules are built in; see docs/configuration.md.")});
  return root;
}

int dispatch(const std::string& program, const std::vector<std::string>& words, Session& session) {
  const Command root = root_command(session, program.ends_with("kubectl-davit") ? "kubectl davit" : "davit",
                                    words.empty() ? "" : words[0]);
  // These two are for the shells' scripts and for the build.
  if (!words.empty() && words[0] == "__complete") {
    for (const std::string& each : candidates_for(root, {words.begin() + 1, words.end()})) std::cout << each << '\n';
    return exit_success;
  }
  if (words.size() == 2 && words[0] == "__manual") {
    if (words[1] == "schema") std::cout << stack::schema_of_file(/*for_editors=*/true).dump(2) << '\n';
    if (words[1] != "schema") std::cout << (words[1] == "man" ? man_page(root) : markdown_manual(root));
    return exit_success;
  }
  Diagnostics remarks;
  const Command* command = parse(root, words, session.global.given, remarks);
  session.console.configure(session.global);
  if (command != nullptr && !session.global.columns.empty() &&
      !is_among(command->name, {"deploy", "diff", "delete", "rollback", "inspect", "list"}))
    remarks.push_back({"--column has no effect: this command prints none of kapp's tables"});
  session.console.warn(remarks);
  return command == nullptr ? exit_success : command->run();
}

int run_program(const std::string& program, const std::vector<std::string>& words, Session& session) {
  Console& console = session.console;
  int code = exit_error;
  try {
    code = dispatch(program, words, session);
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
  davit::process::prepare_c_library();
  davit::cli::handle_signals();
  if (argc < 1) return 1;
  const std::vector<std::string> words(argv + 1, argv + argc);
  davit::cli::Session session(words);
  // All output has been flushed by then, and what is left is only memory.
  std::_Exit(davit::cli::run_program(argv[0], words, session));
}
