#include <fmt/core.h>

#include "args/flags.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "commands/stack.hpp"
#include "plan/hooks.hpp"
#include "render/json.hpp"
#include "ui/deploy_printer.hpp"
#include "ui/report.hpp"
#include "ui/signals.hpp"

namespace davit::cli {
namespace {

int run_tests(const PlanOptions& given, Session& session) {
  Console& console = session.console;
  Json& tests = console.document()["tests"] = Json::array();
  deploy::Request request = session.request({given}, plan::Goal::run_hooks, session.ns_for(given.app));
  request.options.hook_phase = plan::HookPhase::test;
  request.assesses_impact = false;
  kube::Client& client = session.client();
  const observe::AppState app = observe::load_app_state(client, request.options.app);
  observe::existing_record(client, app, request.options.app);
  DeployPrinter printer({}, console);
  const deploy::Report result = deploy::run_app(client, deploy::plan_app(client, request, app, printer),
                                                deploy::without_asking, printer, stop_token());
  std::map<std::string, std::size_t> counts;
  for (std::size_t i = 0; i < result.plan.steps.size(); ++i) {
    const ObjectId& id = result.plan.steps[i].id();
    const apply::State state = result.outcome.steps[i].state;
    // Other hooks only set the tests up.
    if (!plan::runs_once(id) && state != apply::State::failed) continue;
    std::string outcome = state == apply::State::failed ? "failed" : "unfinished";
    if (state == apply::State::settled) outcome = "passed";
    ++counts[outcome];
    tests.emplace_back(render::identity_json(id))["result"] = outcome;
  }
  console.error(result.outcome.failures);
  std::vector<std::string> parts;
  for (const auto& [outcome, count] : counts | std::views::reverse)
    parts.push_back(fmt::format("{} {}", count_of(count, "test"), outcome));
  console.say(parts.empty() ? fmt::format("The app {} has no tests.", result.plan.options.app.name)
                            : join(parts, ", ") + ".");
  return exit_code(result.has_failed(), false, false, {});
}

}  // namespace

Command test_command(Session& session) {
  const auto options = std::make_shared<PlanOptions>();
  const Flags waiting = only(wait_flags(options->as_given), {"--wait-timeout", "--lock-timeout", "--fail-early"});
  return {
      .name = "test",
      .summary = "Run an app's test hooks, and show the logs of those that fail",
      .examples = {"davit test -a shop -n shop"},
      .flags =
          app_flags(options->app, false) + stack_flags(options->app) + waiting + Flags{output_flag(session.global)},
      .run =
          [options, &session] {
            return for_each_app(*options, session, [&](const PlanOptions& own) { return run_tests(own, session); });
          },
  };
}

}  // namespace davit::cli
