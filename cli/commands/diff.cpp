#include "args/flags.hpp"
#include "args/kapp_flags.hpp"
#include "args/options.hpp"
#include "commands/change.hpp"

namespace davit::cli {
namespace {

int run_diff(Arguments arguments, Console& console) {
  arguments.diff_run = true;
  arguments.diff_changes = true;
  if (arguments.given.contains("--out")) require(arguments, "--out", !arguments.plan_file.empty());
  if (!arguments.files.empty()) return run_change(arguments, plan::Goal::deploy, Source::files, console);
  Arguments unused;
  forbid(
      arguments,
      input_flags(unused, false) + kapp_selection_flags(unused) + kapp_input_flags(unused) + Flags{{"--diff-filter"}},
      "applies only to -f");
  return run_change(arguments, plan::Goal::deploy, Source::last_revision, console);
}

}  // namespace

Command diff_command(Arguments& arguments) {
  const Flags own =
      Flags{
          output_flag(arguments, {"text", "json", "markdown"}),
          {"--out", &arguments.plan_file, "FILE", "Save the plan for deploy --plan; the file holds Secrets"},
          {"--exit-code", &arguments.exit_code, "", "Exit with 3 if there are changes"},
      } +
      rare({{"--diff-exit-status", &arguments.diff_exit_status, "", "Exit with 2 for no changes and 3 for changes"}});
  return {
      .name = "diff",
      .summary = "Show what a deploy would change or, without -f, what has drifted",
      .examples = {"davit diff -a shop -n shop -f manifests/",
                   "davit diff -a shop -f manifests/ -o markdown --out shop.plan", "davit diff -a shop --exit-code"},
      .flags = app_flags(arguments, true) + input_flags(arguments, false) + own + planning_flags(arguments) +
               kapp_diff_flags(arguments) + kapp_selection_flags(arguments) + kapp_input_flags(arguments) +
               previous_app_flag(arguments),
      .run = run_diff,
  };
}

}  // namespace davit::cli
