#include "flags.hpp"
#include "run_change.hpp"

namespace davit::cli {
namespace {

int run(Arguments arguments, const Console& console) {
  arguments.diff_run = true;
  arguments.diff_changes = true;
  return run_change(arguments, plan::Goal::deploy, console);
}

}  // namespace

Command diff_command(Arguments& arguments) {
  const Flags own = {
      {"--exit-code", &arguments.exit_code, "", "Exit with 3 if there are changes"},
      {"--diff-exit-status", &arguments.diff_exit_status, "", "Exit with 2 for no changes and 3 for changes"},
  };
  return {
      .name = "diff",
      .summary = "Show what a deploy would change, field by field, and write nothing",
      .examples = {"davit diff -a shop -n shop -f manifests/", "davit diff -a shop -f manifests/ --exit-code"},
      .flags = app_flags(arguments, true) + input_flags(arguments, true) + own + planning_flags(arguments),
      .run = run,
  };
}

}  // namespace davit::cli
