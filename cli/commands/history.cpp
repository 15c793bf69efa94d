#include <fmt/core.h>

#include "args/flags.hpp"
#include "commands/commands.hpp"
#include "deploy/revision_contents.hpp"
#include "render/json.hpp"
#include "render/plan_text.hpp"

namespace davit::cli {
namespace {

struct HistoryOptions {
  AppOptions app;
  std::optional<std::int64_t> show;
  std::optional<std::int64_t> diff;
};

void list_revisions(const state::Record& record, Console& console) {
  std::vector<std::vector<std::string>> rows{
      {"REVISION", "AGE", "OUTCOME", "BY", "AS", "STORED", "SUMMARY", "MESSAGE"}};
  for (const state::Revision& each : record.revisions) {
    rows.push_back({std::to_string(each.number), render::age_of(each.started), each.outcome,
                    each.by.substr(0, each.by.find(" (pid")), each.user, each.parts > 0 ? "yes" : "no", each.summary,
                    each.message});
    console.document()["revisions"].push_back({{"number", each.number},
                                               {"by", each.by},
                                               {"user", each.user},
                                               {"started", each.started},
                                               {"finished", each.finished},
                                               {"outcome", each.outcome},
                                               {"summary", each.summary},
                                               {"message", each.message},
                                               {"stored", each.parts > 0}});
  }
  render::print_table(console.out(), rows);
}

void print_revision(const Objects& manifests, Console& console) {
  Json& list = console.document()["manifests"] = Json::array();
  for (const Object& each : manifests) list.push_back(each.body());
  console.print_manifests(manifests);
}

void print_changes(std::int64_t number, const deploy::RevisionChanges& changes, Console& console) {
  console.document().update(render::plan_json(changes.plan, nullptr));
  console.document()["comparedWith"] = changes.compared_with;
  console.say(changes.compared_with == 0 ? fmt::format("The manifests of revision {}, the first\n", number)
                                         : fmt::format("The manifests of revision {}, compared with those of {}\n",
                                                       number, changes.compared_with));
  render::print_plan(console.out(), changes.plan, {.in_full = true}, console.out_style());
  if (!changes.plan.writes()) console.say("They are the same.");
}

int run_history(const HistoryOptions& options, Session& session) {
  if (options.show && options.diff) throw Error("--show and --diff cannot be combined");
  if (!options.show && !options.diff) session.console.document()["revisions"] = Json::array();
  kube::Client& client = session.client();
  const AppName name = session.app(options.app);
  const observe::AppState app = observe::load_app_state(client, name);
  const state::Record& record = observe::existing_record(client, app, name);
  if (options.show) {
    print_revision(deploy::manifests_of(client, app, record, *options.show), session.console);
  } else if (options.diff) {
    print_changes(*options.diff, deploy::changes_of(client, app, record, *options.diff), session.console);
  } else {
    list_revisions(record, session.console);
  }
  return exit_success;
}

}  // namespace

Command history_command(Session& session) {
  const auto options = std::make_shared<HistoryOptions>();
  return {
      .name = "history",
      .summary = "List an app's revisions, or show one",
      .examples = {"davit history -a shop -n shop", "davit history -a shop --diff 7"},
      .flags = app_flags(options->app, true) +
               Flags{{"--show", &options->show, "N", "Print the manifests of this revision, with secret values masked"},
                     {"--diff", &options->diff, "N", "Show how they differ from those of the revision before"},
                     output_flag(session.global)},
      .run = [options, &session] { return run_history(*options, session); },
  };
}

}  // namespace davit::cli
