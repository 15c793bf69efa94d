
#include "args/flags.hpp"
#include "commands/session.hpp"
#include "observe/app_state.hpp"

namespace davit::cli {
namespace {

int run_history(const Arguments& arguments, Console& console) {
  Json& revisions = console.document()["revisions"] = Json::array();
  const auto client = connect(arguments, console);
  const AppName name = app_named(arguments, *client);
  const observe::AppState app_state = observe::load_app_state(*client, name);
  std::vector<std::vector<std::string>> rows{{"REVISION", "AGE", "OUTCOME", "BY", "STORED", "SUMMARY", "MESSAGE"}};
  for (const state::Revision& each : observe::existing_record(*client, app_state, name).revisions) {
    rows.push_back({std::to_string(each.number), render::age_of(each.started), each.outcome,
                    each.by.substr(0, each.by.find(" (pid")), each.parts > 0 ? "yes" : "no", each.summary,
                    each.message});
    revisions.push_back({{"number", each.number},
                         {"by", each.by},
                         {"started", each.started},
                         {"finished", each.finished},
                         {"outcome", each.outcome},
                         {"summary", each.summary},
                         {"message", each.message},
                         {"stored", each.parts > 0}});
  }
  render::print_table(console.out(), rows);
  return exit_success;
}

}  // namespace

Command history_command(Arguments& arguments) {
  return {
      .name = "history",
      .summary = "List an app's revisions",
      .examples = {"davit history -a shop -n shop"},
      .flags = app_flags(arguments, true) + Flags{output_flag(arguments)},
      .run = run_history,
  };
}

}  // namespace davit::cli
