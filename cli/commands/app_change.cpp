#include <fmt/core.h>

#include "args/flags.hpp"
#include "base/text.hpp"
#include "commands/session.hpp"
#include "state/revisions.hpp"
#include "status/list_apps.hpp"

namespace davit::cli {
namespace {

std::optional<Timestamp> moment_of(const std::string& text, const char* flag) {
  const auto moment = parse_timestamp(contains(text, "T") ? text : text + "T00:00:00Z");
  if (!moment && !text.empty()) {
    throw Error(fmt::format("{}: \"{}\" is not a time", flag, text),
                "Write it like 2026-01-31 or 2026-01-31T09:00:00Z.");
  }
  return moment;
}

int list_changes(const Arguments& arguments, Console& console) {
  const Timestamp before = moment_of(arguments.before, "--before").value_or(Timestamp::max());
  const Timestamp after = moment_of(arguments.after, "--after").value_or(Timestamp::min());
  const auto client = connect(arguments, console);
  const AppName name = app_named(arguments, *client);
  const observe::AppState app_state = observe::load_app_state(*client, name);
  observe::require_app(*client, app_state, name);
  KappTable table{"app changes",
                  {{"name", "Name"},
                   {"started_at", "Started At"},
                   {"finished_at", "Finished At"},
                   {"successful", "Successful"},
                   {"description", "Description"},
                   {"namespaces", "Namespaces", true}}};
  for (const state::KappChange& change : status::changes_of(*client, app_state)) {
    const Timestamp started = parse_timestamp(change.started).value_or(Timestamp{});
    if (started < before && started > after) {
      table.rows.push_back({change.name, change.started, change.finished, kapp_boolean(change.successful),
                            change.description, join(change.namespaces, ",")});
    }
  }
  console.table(table);
  return exit_success;
}

int collect_changes(const Arguments& arguments, Console& console) {
  if (arguments.most_changes < 0) throw Error("--max cannot be negative");
  const auto client = connect(arguments, console);
  const AppName name = app_named(arguments, *client);
  observe::existing_record(*client, observe::load_app_state(*client, name), name);
  const std::string question =
      fmt::format("Keep only the last {} of {}?",
                  count_of(static_cast<std::size_t>(arguments.most_changes), "revision"), name.name);
  if (!arguments.yes && !console.confirm(question, false)) throw Error("not approved");
  const std::size_t count = state::collect_history(*client, name, static_cast<std::size_t>(arguments.most_changes), {});
  console.say(fmt::format("Deleted {}.", count_of(count, "revision")));
  return exit_success;
}

}  // namespace

Command app_change_command(Arguments& arguments) {
  const Flags times = {{"--before", &arguments.before, "TIME", "Only those that began before this date or time"},
                       {"--after", &arguments.after, "TIME", "Only those that began after it"}};
  return {
      .name = "app-change",
      .aliases = {"ac", "app-changes", "appchange", "appchanges"},
      .summary = "An app's history, as kapp shows it",
      .examples = {"davit app-change list -a shop"},
      .subcommands = {{.name = "list",
                       .aliases = {"l", "ls"},
                       .summary = "List an app's changes, newest first",
                       .examples = {"davit app-change list -a shop --after 2026-01-31"},
                       .flags = app_flags(arguments, true) + times,
                       .run = list_changes},
                      {.name = "garbage-collect",
                       .aliases = {"gc"},
                       .summary = "Delete an app's older revisions, but never its last good one",
                       .examples = {"davit app-change gc -a shop --max 3"},
                       .flags = app_flags(arguments, true) + Flags{{"--max", &arguments.most_changes, "N",
                                                                    "How many to keep; 0 keeps no manifests"}},
                       .run = collect_changes}},
      .rare = true,
  };
}

}  // namespace davit::cli
