#include "deploy/rename.hpp"

#include <fmt/core.h>

#include "args/flags.hpp"
#include "args/options.hpp"
#include "commands/session.hpp"

namespace davit::cli {
namespace {

int run_rename(const Arguments& arguments, Console& console) {
  const auto client = connect(arguments, console);
  const AppName from = app_named(arguments, *client);
  const AppName to{arguments.new_ns.empty() ? from.ns : checked_namespace(arguments.new_ns, "--new-namespace"),
                   arguments.new_name.empty() ? from.name : arguments.new_name};
  if (to.str() == from.str()) throw Error("pass --new-name or --new-namespace, with a value that differs");
  check_app_name(to.name);
  const observe::AppState app_state = observe::load_app_state(*client, from);
  observe::existing_record(*client, app_state, from);
  if (!arguments.yes && !console.confirm(fmt::format("Rename the app {} to {}?", from.str(), to.str()), false)) {
    throw Error("not approved");
  }
  deploy::rename_app(*client, app_state, from, to, arguments.pace.limits.lock_timeout);
  console.say(fmt::format("The app {} is now {}. Its objects stay where they are.", from.str(), to.str()));
  if (to.ns != from.ns) {
    console.notice(fmt::format(
        "Pass --app-namespace {} from now on. A changed -n would also move the objects that name no namespace.",
        to.ns));
  }
  return exit_success;
}

}  // namespace

Command rename_command(Arguments& arguments) {
  const Flags own = {
      {"--new-name", &arguments.new_name, "NAME", "The app's new name"},
      {"--new-namespace", &arguments.new_ns, "NS", "Where its record and history go"},
      {"--lock-timeout", &arguments.pace.limits.lock_timeout, "DURATION",
       "How long to queue behind another run of this app"},
  };
  return {
      .name = "rename",
      .summary = "Give an app another name, or move its record",
      .examples = {"davit rename -a shop -n shop --new-name store"},
      .flags = app_flags(arguments, true) + own,
      .run = run_rename,
  };
}

}  // namespace davit::cli
