#include "args/flags.hpp"
#include "args/kapp_flags.hpp"
#include "commands/change.hpp"

namespace davit::cli {
namespace {

int run_delete(const Arguments& arguments, Console& console) {
  const bool by_app = !arguments.app.empty();
  if (by_app != arguments.files.empty()) {
    throw Error("pass either -a, to delete an app, or -f, to delete the objects in files");
  }
  if (by_app && (!arguments.into_ns.empty() || !arguments.map_ns.empty())) {
    throw Error("--into-ns and --map-ns apply only to -f");
  }
  if (!by_app && !arguments.app_ns.empty()) throw Error("--app-namespace applies only to -a");
  return run_change(arguments, by_app ? plan::Goal::delete_app : plan::Goal::delete_objects, Source::files, console);
}

}  // namespace

Command delete_command(Arguments& arguments) {
  return {
      .name = "delete",
      .summary = "Delete an app, or the objects in files, in safe order",
      .examples = {"davit delete -a shop -n shop", "davit delete -f manifests/"},
      .flags = app_flags(arguments, false) + input_flags(arguments, false) + writing_flags(arguments) +
               Flags{output_flag(arguments), delete_foreign_flag(arguments)} + kapp_selection_flags(arguments) +
               kapp_delete_flags() + previous_app_flag(arguments),
      .run = run_delete,
  };
}

}  // namespace davit::cli
