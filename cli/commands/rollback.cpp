#include "deploy/rollback.hpp"

#include "args/flags.hpp"
#include "commands/change.hpp"
#include "commands/commands.hpp"

namespace davit::cli {
namespace {

struct RollbackOptions : ChangeOptions {
  std::optional<std::int64_t> to;
};

int run_rollback(const RollbackOptions& options, Session& session) {
  Change change(options, session);
  return change.reporting_errors([&] {
    change.load(plan::Goal::deploy);
    change.request = deploy::roll_back(session.client(), change.request, change.app, options.to, change.printer);
    const deploy::Result& result = change.run();
    const int code = change.conclude(result);
    if (!options.to && !result.writes())
      session.console.notice("The app already is as that revision had it. --to chooses another.");
    return code;
  });
}

}  // namespace

Command rollback_command(Session& session) {
  const auto options = std::make_shared<RollbackOptions>();
  return {
      .name = "rollback",
      .summary = "Go back to the last good revision before the current one",
      .examples = {"davit rollback -a shop -n shop", "davit rollback -a shop --to 4 --diff-run -c"},
      .flags = app_flags(options->plan.app, true) +
               Flags{{"--to", &options->to, "N", "Go back to this revision instead"}, output_flag(session.global)} +
               writing_flags(*options) + history_flags(*options) + rare(planning_flags(options->plan)),
      .run = [options, &session] { return run_rollback(*options, session); },
  };
}

}  // namespace davit::cli
