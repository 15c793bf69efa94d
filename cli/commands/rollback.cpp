#include "deploy/rollback.hpp"

#include "args/flags.hpp"
#include "commands/change.hpp"
#include "commands/commands.hpp"
#include "commands/stack.hpp"

namespace davit::cli {
namespace {

struct RollbackOptions : ChangeOptions {
  std::optional<std::int64_t> to;
};

int run_rollback(const RollbackOptions& options, Session& session) {
  forbid(session.global, {{"--diff-filter"}}, "cannot be used: a rollback covers what its revision did");
  if (is_for_stack(options.plan.app, session))
    return change_stack(options, {.is_rollback = true, .to = options.to}, session);
  require(session.global, "--app", !options.plan.app.name.empty());
  const Adjust roll_back = [&](deploy::Request request, const observe::AppState& app, deploy::Reporter& out) {
    return deploy::roll_back(session.client(), std::move(request), app, options.to, out);
  };
  return change_app(options, session, plan_from_flags(options, plan::Goal::deploy, session, roll_back),
                    [&](const deploy::Report& report) {
                      if (!options.to && !report.writes())
                        session.console.notice("The app already is as that revision had it. --to chooses another.");
                    });
}

}  // namespace

Command rollback_command(Session& session) {
  const auto options = std::make_shared<RollbackOptions>();
  return {
      .name = "rollback",
      .summary = "Go back to the last good revision before the current one",
      .examples = {"davit rollback -a shop -n shop", "davit rollback -a shop --to 4 --diff-run -c",
                   "davit rollback -s platform.yaml --target prod"},
      .flags = app_flags(options->plan.app, false) +
               only(stack_run_flags(options->plan.app), {"--stack", "--target", "--var", "--var-file", "--parallel"}) +
               Flags{{"--to", &options->to, "N", "Go back to this revision instead"}, output_flag(session.global)} +
               writing_flags(*options) + flags_of(options->plan.as_given, {OptionGroup::history}) +
               rare(planning_flags(options->plan)),
      .run = [options, &session] { return run_rollback(*options, session); },
  };
}

}  // namespace davit::cli
