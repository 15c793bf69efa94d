#include "args/flags.hpp"
#include "commands/commands.hpp"

namespace davit::cli {
namespace {

int run_history(const AppOptions& options, Session& session) {
  Json& revisions = session.console.document()["revisions"] = Json::array();
  kube::Client& client = session.client();
  const AppName name = session.app(options);
  const observe::AppState app_state = observe::load_app_state(client, name);
  std::vector<std::vector<std::string>> rows{{"REVISION", "AGE", "OUTCOME", "BY", "STORED", "SUMMARY", "MESSAGE"}};
  for (const state::Revision& each : observe::existing_record(client, app_state, name).revisions) {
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
  render::print_table(session.console.out(), rows);
  return exit_success;
}

}  // namespace

Command history_command(Session& session) {
  const auto options = std::make_shared<AppOptions>();
  return {
      .name = "history",
      .summary = "List an app's revisions",
      .examples = {"davit history -a shop -n shop"},
      .flags = app_flags(*options, true) + Flags{output_flag(session.global)},
      .run = [options, &session] { return run_history(*options, session); },
  };
}

}  // namespace davit::cli
