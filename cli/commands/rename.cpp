#include "deploy/rename.hpp"

#include <fmt/core.h>

#include "args/flags.hpp"
#include "commands/commands.hpp"

namespace davit::cli {
namespace {

struct RenameOptions {
  AppOptions app;
  std::string new_name;
  std::string new_ns;
  Duration lock_timeout{};
};

int run_rename(const RenameOptions& options, Session& session) {
  kube::Client& client = session.client();
  const AppName from = session.app(options.app);
  const AppName to{options.new_ns.empty() ? from.ns : checked_namespace(options.new_ns, "--new-namespace"),
                   options.new_name.empty() ? from.name : options.new_name};
  if (to.str() == from.str()) throw Error("pass --new-name or --new-namespace, with a value that differs");
  check_app_name(to.name);
  const observe::AppState app_state = observe::load_app_state(client, from);
  observe::existing_record(client, app_state, from);
  session.approve(fmt::format("Rename the app {} to {}?", from.str(), to.str()));
  deploy::rename_app(client, app_state, from, to, options.lock_timeout);
  session.console.say(fmt::format("The app {} is now {}. Its objects stay where they are.", from.str(), to.str()));
  if (to.ns != from.ns) {
    session.console.notice(fmt::format(
        "Pass --app-namespace {} from now on. A changed -n would also move the objects that name no namespace.",
        to.ns));
  }
  return exit_success;
}

}  // namespace

Command rename_command(Session& session) {
  const auto options = std::make_shared<RenameOptions>();
  const Flags own = {
      {"--new-name", &options->new_name, "NAME", "The app's new name"},
      {"--new-namespace", &options->new_ns, "NS", "Where its record and history go"},
      {"--lock-timeout", &options->lock_timeout, "DURATION", "How long to queue behind another run of this app"},
  };
  return {
      .name = "rename",
      .summary = "Give an app another name, or move its record",
      .examples = {"davit rename -a shop -n shop --new-name store"},
      .flags = app_flags(options->app, true) + own,
      .run = [options, &session] { return run_rename(*options, session); },
  };
}

}  // namespace davit::cli
