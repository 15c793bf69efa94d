#include "args/flags.hpp"
#include "commands/change.hpp"
#include "commands/commands.hpp"
#include "commands/stack.hpp"
#include "deploy/rollback.hpp"
#include "stack/saved_plan.hpp"

namespace davit::cli {
namespace {

struct DiffOptions : ChangeOptions {
  std::string out;
  std::string base;
  bool of_drift = false;
};

void check_flags_for_base(const DiffOptions& options, const GlobalOptions& global) {
  require(global, "--base", !options.base.empty());
  forbid(global,
         {{"--out"},
          {"--plan"},
          {"--drift"},
          {"--skip-needs"},
          {"--take-over"},
          {"--revert-edits"},
          {"--api-versions"},
          {"--prev-app"}},
         "cannot be combined with --base, which asks no cluster");
}

int run_diff(DiffOptions& options, Session& session) {
  options.plan.as_given.preview = true;
  if (session.global.given.contains("--out")) require(session.global, "--out", !options.out.empty());
  const bool has_stack = is_for_stack(options.plan.app, session);
  if (session.global.given.contains("--base")) check_flags_for_base(options, session.global);
  Json saved = read_saved_plan(options, session.global);
  // A stack's plan is to fit a screen.
  if ((has_stack || stack::is_saved_stack_plan(saved)) && !session.global.given.contains("--diff-changes"))
    options.display.changes = false;
  const bool of_drift = has_stack ? options.of_drift : options.plan.inputs.empty() && options.plan_file.empty();
  // A field that was added by hand is drift too.
  if (of_drift && !session.global.given.contains("--revert-edits")) options.plan.as_given.revert_edits = true;
  if (has_stack || stack::is_saved_stack_plan(saved))
    return change_stack(
        options, {.of_drift = options.of_drift, .out = options.out, .saved = std::move(saved), .base = options.base},
        session);
  forbid(session.global, {{"--ignore-dependents"}, {"--parallel"}, {"--skip-needs"}}, "applies only to a stack");
  if (session.global.given.contains("--plan"))
    return change_app(options, session, plan_from_file(options, saved, session));
  require(session.global, "--app", !options.plan.app.name.empty());
  if (!options.base.empty()) {
    require_input(options.plan);
    return compare_app(options, options.base, session);
  }

  if (PlanOptions unused; of_drift) {
    forbid(session.global,
           input_flags(unused) + kapp_selection_flags(unused.filter, unused.as_given) + kapp_input_flags(unused) +
               Flags{{"--diff-filter"}},
           "applies only to -f, -k and --chart");
  }
  const Adjust repeat_last = [&](deploy::Request request, const observe::AppState& app, deploy::Reporter& out) {
    return deploy::repeat_last(session.client(), std::move(request), app, out);
  };
  return change_app(
      options, session, plan_from_flags(options, plan::Goal::deploy, session, of_drift ? repeat_last : nullptr),
      [&](const deploy::Report& report) {
        if (options.out.empty() || report.has_failed()) return;
        save_plan(options.out,
                  state::save_plan(state::cluster_of(session.client()), report.input(), report.plan, report.record),
                  session);
      });
}

}  // namespace

Command diff_command(Session& session) {
  const auto options = std::make_shared<DiffOptions>();
  options->display.changes = true;
  const Flags own =
      Flags{
          flags_of(options->plan.inputs, {InputGroup::regenerate}).front(),
          output_flag(session.global, {"text", "json", "markdown"}),
          {"--out", &options->out, "FILE", "Save the plan for deploy --plan; the file holds Secrets"},
          {"--plan", &options->plan_file, "FILE", "Show a saved plan, and whether it can still be applied"},
          {"--base", &options->base, "REF", "Compare with this git revision, and ask no cluster"},
          skip_needs_flag(options->plan.app),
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
               rare(flags_of(options->plan.as_given, {OptionGroup::dependents})) + own + plan_flags(*options) +
               planning_flags(options->plan) + kapp_diff_flags(*options) +
               kapp_selection_flags(options->plan.filter, options->plan.as_given) + kapp_input_flags(options->plan) +
               flags_of(options->plan.as_given, {OptionGroup::previous_app}),
      .run = [options, &session] { return run_diff(*options, session); },
  };
}

}  // namespace davit::cli
