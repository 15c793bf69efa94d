#include "args/flags.hpp"
#include "commands/change.hpp"
#include "commands/commands.hpp"
#include "commands/stack.hpp"
#include "deploy/rollback.hpp"
#include "source/files.hpp"
#include "stack/saved_plan.hpp"

namespace davit::cli {
namespace {

struct DiffOptions : ChangeOptions {
  std::string out;
  std::string plan_file;
  bool of_drift = false;
};

// One that can still be applied is planned again, which shows that it can.
int show_saved_plan(const DiffOptions& options, Session& session) {
  forbid_planning_flags(session.global);
  Json stored = read_saved_plan(options.plan_file);
  if (stack::is_saved_stack_plan(stored))
    return change_stack(options, {.plan_file = options.plan_file, .saved = std::move(stored)}, session);
  Change change(options, session);
  return change.reporting_errors([&] {
    deploy::Result saved;
    change.load(plan::Goal::deploy, [&] { saved.plan = change.take_saved_plan(std::move(stored), options.plan_file); });
    saved.stopped_by = checks::exceeded_thresholds(saved.plan, change.request.thresholds);
    session.console.document()["stale"] = false;
    try {
      return change.conclude(change.run());
    } catch (const state::StalePlan& stale) {
      session.console.document()["stale"] = true;
      const Diagnostic& why = stale.problems().front();
      saved.plan.findings.note(plan::Code::raced,
                               "Shown as it was saved. It can no longer be applied: " + why.message + ".");
    }
    change.printer.on(saved.plan.options.app, deploy::Planned{saved.plan});
    return change.conclude(saved);
  });
}

int run_diff(DiffOptions& options, Session& session) {
  options.plan.as_given.preview = true;
  if (session.global.given.contains("--out")) require(session.global, "--out", !options.out.empty());
  if (is_for_stack(options.plan.app, session))
    return change_stack(options, {.of_drift = options.of_drift, .out = options.out}, session);
  if (session.global.given.contains("--plan")) return show_saved_plan(options, session);
  require(session.global, "--app", !options.plan.app.name.empty());
  forbid(session.global, {{"--ignore-dependents"}}, "applies only to a stack");
  const bool of_drift = !options.plan.has_input();
  if (PlanOptions unused; of_drift) {
    forbid(session.global,
           input_flags(unused) + kapp_selection_flags(unused.filter, unused.as_given.kapp) + kapp_input_flags(unused) +
               Flags{{"--diff-filter"}},
           "applies only to -f, -k and --chart");
  }
  Change change(options, session);
  return change.reporting_errors([&] {
    change.load(plan::Goal::deploy);
    if (of_drift) change.request = deploy::repeat_last(session.client(), change.request, change.app, change.printer);
    const deploy::Result& result = change.run();
    if (!options.out.empty() && result.stopped_by.empty()) {
      source::replace_private_file(options.out, state::save_plan(state::cluster_of(session.client()), result.request,
                                                                 result.plan, result.record));
      session.console.notice("Saved. To apply exactly this: davit deploy --plan " + options.out);
    }
    return change.conclude(result);
  });
}

}  // namespace

Command diff_command(Session& session) {
  const auto options = std::make_shared<DiffOptions>();
  options->display.changes = true;
  const Flags own =
      Flags{
          regenerate_flag(options->plan),
          output_flag(session.global, {"text", "json", "markdown"}),
          {"--out", &options->out, "FILE", "Save the plan for deploy --plan; the file holds Secrets"},
          {"--plan", &options->plan_file, "FILE", "Show a saved plan, and whether it can still be applied"},
          {"--drift", &options->of_drift, "",
           "Compare the apps of a stack with their last revisions, not their sources"},
          {"--exit-code", &options->display.exit_code, "", "Exit with 3 if there are changes"},
      } +
      rare({{"--diff-exit-status", &options->display.diff_exit_status, "",
             "Exit with 2 for no changes and 3 for changes"}});
  return {
      .name = "diff",
      .summary = "Show what a deploy would change or, without manifests, what has drifted",
      .examples = {"davit diff -a shop -n shop -f manifests/",
                   "davit diff -a shop -k overlays/prod -o markdown --out shop.plan", "davit diff -a shop --exit-code"},
      .flags = app_flags(options->plan.app, false) + input_flags(options->plan) + stack_run_flags(options->plan.app) +
               rare({ignore_dependents_flag(options->plan)}) + own + plan_flags(*options) +
               planning_flags(options->plan) + kapp_diff_flags(*options) +
               kapp_selection_flags(options->plan.filter, options->plan.as_given.kapp) +
               kapp_input_flags(options->plan) + previous_app_flag(options->plan),
      .run = [options, &session] { return run_diff(*options, session); },
  };
}

}  // namespace davit::cli
