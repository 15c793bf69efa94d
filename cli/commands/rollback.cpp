#include "args/flags.hpp"
#include "commands/change.hpp"

namespace davit::cli {

Command rollback_command(Arguments& arguments) {
  return {
      .name = "rollback",
      .summary = "Go back to the last good revision before the current one",
      .examples = {"davit rollback -a shop -n shop", "davit rollback -a shop --to 4 --diff-run -c"},
      .flags = app_flags(arguments, true) +
               Flags{{"--to", &arguments.revision, "N", "Go back to this revision instead"}, output_flag(arguments)} +
               writing_flags(arguments) + history_flags(arguments) + rare(planning_flags(arguments)),
      .run = [](const Arguments& given,
                Console& console) { return run_change(given, plan::Goal::deploy, Source::earlier_revision, console); },
  };
}

}  // namespace davit::cli
