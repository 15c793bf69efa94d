#include <fmt/core.h>

#include "args/flags.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "status/list_apps.hpp"

namespace davit::cli {
namespace {

struct AppChangeOptions {
  AppOptions app;
  std::string before;
  std::string after;
  std::int64_t most_changes = plan::longest_history;
};

std::optional<Timestamp> moment_of(const std::string& text, const char* flag) {
  const auto moment = parse_timestamp(contains(text, "T") ? text : text + "T00:00:00Z");
  if (!moment && !text.empty()) {
    throw Error(fmt::format("{}: \"{}\" is not a time", flag, text),
                "Write it like 2026-01-31 or 2026-01-31T09:00:00Z.");
  }
  return moment;
}

int list_changes(const AppChangeOptions& options, Session& session) {
  const Timestamp before = moment_of(options.before, "--before").value_or(Timestamp::max());
  const Timestamp after = moment_of(options.after, "--after").value_or(Timestamp::min());
  kube::Client& client = session.client();
  const AppName name = session.app(options.app);
  const observe::AppState app_state = observe::load_app_state(client, name);
  observe::require_app(client, app_state, name);
  KappTable table{"app changes",
                  {{"name", "Name"},
                   {"started_at", "Started At"},
                   {"finished_at", "Finished At"},
                   {"successful", "Successful"},
                   {"description", "Description"},
                   {"namespaces", "Namespaces", true}}};
  for (const state::KappChange& change : status::changes_of(client, app_state)) {
    const Timestamp started = parse_timestamp(change.started).value_or(Timestamp{});
    if (started < before && started > after) {
      table.rows.push_back({change.name, change.started, change.finished, kapp_boolean(change.successful),
                            change.description, join(change.namespaces, ",")});
    }
  }
  session.console.table(table);
  return exit_success;
}

int collect_changes(const AppChangeOptions& options, Session& session) {
  if (options.most_changes < 0) throw Error("--max cannot be negative");
  kube::Client& client = session.client();
  const AppName name = session.app(options.app);
  observe::existing_record(client, observe::load_app_state(client, name), name);
  const std::string question = fmt::format(
      "Keep only the last {} of {}?", count_of(static_cast<std::size_t>(options.most_changes), "revision"), name.name);
  session.approve(question);
  const std::size_t count = state::collect_history(client, name, static_cast<std::size_t>(options.most_changes), {});
  session.console.say(fmt::format("Deleted {}.", count_of(count, "revision")));
  return exit_success;
}

}  // namespace

Command app_change_command(Session& session) {
  const auto options = std::make_shared<AppChangeOptions>();
  const Flags times = {{"--before", &options->before, "TIME", "Only those that began before this date or time"},
                       {"--after", &options->after, "TIME", "Only those that began after it"}};
  return {
      .name = "app-change",
      .aliases = {"ac", "app-changes", "appchange", "appchanges"},
      .summary = "An app's history, as kapp shows it",
      .examples = {"davit app-change list -a shop"},
      .subcommands = {{.name = "list",
                       .aliases = {"l", "ls"},
                       .summary = "List an app's changes, newest first",
                       .examples = {"davit app-change list -a shop --after 2026-01-31"},
                       .flags = app_flags(options->app, true) + times,
                       .run = [options, &session] { return list_changes(*options, session); }},
                      {.name = "garbage-collect",
                       .aliases = {"gc"},
                       .summary = "Delete an app's older revisions, but never its last good one",
                       .examples = {"davit app-change gc -a shop --max 3"},
                       .flags = app_flags(options->app, true) +
                                Flags{{"--max", &options->most_changes, "N", "How many to keep; 0 keeps no manifests"}},
                       .run = [options, &session] { return collect_changes(*options, session); }}},
      .rare = true,
  };
}

}  // namespace davit::cli
