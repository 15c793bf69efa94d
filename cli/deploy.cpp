#include "flags.hpp"
#include "run_change.hpp"

namespace davit::cli {

Command deploy_command(Arguments& arguments) {
  return {
      .name = "deploy",
      .summary = "Make the cluster match the manifests, and prune what has left them",
      .examples = {"davit deploy -a shop -n shop -f manifests/",
                   "helm template shop ./chart | davit deploy -a shop -f - --yes"},
      .flags = app_flags(arguments, true) + input_flags(arguments, true) + writing_flags(arguments) +
               planning_flags(arguments),
      .run = [](const Arguments& given, Console& console) { return run_change(given, plan::Goal::deploy, console); },
  };
}

}  // namespace davit::cli
