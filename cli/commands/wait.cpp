#include <fmt/core.h>

#include "args/flags.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "commands/stack.hpp"
#include "deploy/app_readiness.hpp"
#include "ui/deploy_printer.hpp"
#include "ui/inspected.hpp"

namespace davit::cli {
namespace {

struct WaitCommandOptions {
  AppOptions app;
  plan::Options waiting;
};

int run_wait(const WaitCommandOptions& options, Session& session) {
  Json& objects = session.console.document()["objects"] = Json::array();
  kube::Client& client = session.client();
  const AppName app = session.app(options.app);
  const DisplayOptions display;
  DeployPrinter printer(display, session.console);
  const auto [failures, doubtful] = deploy::wait_for_app(client, app, options.waiting.limits, printer);
  session.console.error(failures);
  if (session.console.format() == Format::json) {
    Diagnostics said_already;
    for (const status::Inspected& row : deploy::inspect_app(client, app, {}, said_already))
      objects.push_back(inspected_json(row));
  }
  if (!failures.empty()) return exit_error;
  session.console.say(doubtful == 0 ? fmt::format("The app {} is ready.", app.name)
                                    : fmt::format("The app {} is ready, but for {} of which that is not known.",
                                                  app.name, count_of(doubtful, "object")));
  return exit_success;
}

}  // namespace

Command wait_command(Session& session) {
  const auto options = std::make_shared<WaitCommandOptions>();
  options->waiting.limits.only_waits = true;
  const Flags waiting = only(wait_flags(options->waiting), {"--wait-timeout", "--fail-early"});
  return {
      .name = "wait",
      .summary = "Wait until an app's objects are ready, as a deploy would",
      .examples = {"davit wait -a shop -n shop --wait-timeout 5m"},
      .flags =
          app_flags(options->app, false) + stack_flags(options->app) + waiting + Flags{output_flag(session.global)},
      .run =
          [options, &session] {
            return for_each_app(options->app, session, [&](const AppOptions& app) {
              auto own = *options;
              own.app = app;
              return run_wait(own, session);
            });
          },
  };
}

}  // namespace davit::cli
