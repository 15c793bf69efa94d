#include "args/flags.hpp"
#include "commands/change.hpp"
#include "commands/commands.hpp"
#include "deploy/rollback.hpp"
#include "source/files.hpp"

namespace davit::cli {
namespace {

struct DiffOptions : ChangeOptions {
  std::string out;
};

int run_diff(DiffOptions& options, Session& session) {
  options.plan.as_given.preview = true;
  options.display.changes = true;
  if (session.global.given.contains("--out")) require(session.global, "--out", !options.out.empty());
  const bool of_drift = options.plan.files.empty();
  if (PlanOptions unused; of_drift) {
    forbid(session.global,
           input_flags(unused, false) + kapp_selection_flags(unused.filter, unused.as_given.kapp) +
               kapp_input_flags(unused) + Flags{{"--diff-filter"}},
           "applies only to -f");
  }
  Change change(options, session);
  return change.reporting_errors([&] {
    change.load(plan::Goal::deploy);
    if (of_drift) change.request = deploy::repeat_last(session.client(), change.request, change.app, change.printer);
    const deploy::Result& result = change.run();
    if (!options.out.empty()) {
      source::replace_private_file(options.out, state::save_plan(session.client(), result.request,
                                                                 state::expectation_of(result.plan, result.record)));
      session.console.notice("Saved. To apply exactly this: davit deploy --plan " + options.out);
    }
    return change.conclude(result);
  });
}

}  // namespace

Command diff_command(Session& session) {
  const auto options = std::make_shared<DiffOptions>();
  const Flags own =
      Flags{
          output_flag(session.global, {"text", "json", "markdown"}),
          {"--out", &options->out, "FILE", "Save the plan for deploy --plan; the file holds Secrets"},
          {"--exit-code", &options->display.exit_code, "", "Exit with 3 if there are changes"},
      } +
      rare({{"--diff-exit-status", &options->display.diff_exit_status, "",
             "Exit with 2 for no changes and 3 for changes"}});
  return {
      .name = "diff",
      .summary = "Show what a deploy would change or, without -f, what has drifted",
      .examples = {"davit diff -a shop -n shop -f manifests/",
                   "davit diff -a shop -f manifests/ -o markdown --out shop.plan", "davit diff -a shop --exit-code"},
      .flags = app_flags(options->plan.app, true) + input_flags(options->plan, false) + own +
               planning_flags(options->plan) + kapp_diff_flags(*options) +
               kapp_selection_flags(options->plan.filter, options->plan.as_given.kapp) +
               kapp_input_flags(options->plan) + previous_app_flag(options->plan),
      .run = [options, &session] { return run_diff(*options, session); },
  };
}

}  // namespace davit::cli
