#include <fmt/core.h>

#include "args/flags.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "commands/stack.hpp"
#include "deploy/app_readiness.hpp"
#include "stack/targets.hpp"
#include "ui/deploy_printer.hpp"
#include "ui/inspected.hpp"

namespace davit::cli {
namespace {

int run_wait(const PlanOptions& given, Session& session) {
  Json& objects = session.console.document()["objects"] = Json::array();
  kube::Client& client = session.client();
  const plan::Options options{.app = session.app(given.app),
                              .limits = given.as_given.limits,
                              .connection_flags = stack::flags_for(session.global.connection)};
  const AppName& app = options.app;
  DeployPrinter printer({}, session.console);
  const auto [failures, doubtful] = deploy::wait_for_app(client, options, printer);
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
  const auto options = std::make_shared<PlanOptions>();
  options->as_given.limits.only_waits = true;
  const Flags waiting = only(wait_flags(options->as_given), {"--wait-timeout", "--fail-early"});
  return {
      .name = "wait",
      .summary = "Wait until an app's objects are ready, as a deploy would",
      .examples = {"davit wait -a shop -n shop --wait-timeout 5m"},
      .flags =
          app_flags(options->app, false) + stack_flags(options->app) + waiting + Flags{output_flag(session.global)},
      .run =
          [options, &session] {
            return for_each_app(*options, session, [&](const PlanOptions& own) { return run_wait(own, session); });
          },
  };
}

}  // namespace davit::cli
