#include "args/flags.hpp"
#include "args/kapp_flags.hpp"
#include "args/options.hpp"
#include "commands/change.hpp"

namespace davit::cli {
namespace {

int run_deploy(const Arguments& arguments, Console& console) {
  if (!arguments.given.contains("--plan")) {
    require(arguments, "--app", !arguments.app.empty());
    require(arguments, "--file", !arguments.files.empty());
    return run_change(arguments, plan::Goal::deploy, Source::files, console);
  }
  Arguments unused;
  forbid(arguments,
         input_flags(unused, false) + planning_flags(unused) + kapp_selection_flags(unused) + kapp_input_flags(unused) +
             previous_app_flag(unused) + Flags{{"--diff-filter"}},
         "cannot be combined with --plan, which is applied as it was saved");
  return run_change(arguments, plan::Goal::deploy, Source::saved_plan, console);
}

}  // namespace

Command deploy_command(Arguments& arguments) {
  return {
      .name = "deploy",
      .aliases = {"d", "dep"},
      .summary = "Make the cluster match the manifests, and prune the rest",
      .examples = {"davit deploy -a shop -n shop -f manifests/",
                   "helm template shop ./chart | davit deploy -a shop -f - --yes", "davit deploy --plan shop.plan"},
      .flags = app_flags(arguments, false) + input_flags(arguments, false) +
               Flags{{"--plan", &arguments.plan_file, "FILE", "Apply a plan that diff --out saved, without asking"},
                     output_flag(arguments)} +
               deploying_flags(arguments) + previous_app_flag(arguments),
      .run = run_deploy,
  };
}

}  // namespace davit::cli
