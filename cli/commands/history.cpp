#include <fmt/core.h>

#include "args/flags.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "commands/stack.hpp"
#include "deploy/revision_contents.hpp"
#include "manifest/yaml_writer.hpp"
#include "render/json.hpp"
#include "render/plan_text.hpp"

namespace davit::cli {
namespace {

struct HistoryOptions {
  AppOptions app;
  std::optional<std::int64_t> show;
  std::optional<std::int64_t> diff;
  std::optional<std::int64_t> values;
  bool shows_secrets = false;
};

std::vector<std::string> row_of(const state::Revision& revision, const std::string& own_cell) {
  return {std::to_string(revision.number),
          render::age_of(revision.started),
          revision.outcome,
          revision.by.substr(0, revision.by.find(" (pid")),
          revision.user,
          own_cell,
          revision.summary,
          revision.message};
}

Json revision_json(const state::Revision& revision) {
  return {{"number", revision.number},     {"by", revision.by},
          {"user", revision.user},         {"started", revision.started},
          {"finished", revision.finished}, {"outcome", revision.outcome},
          {"summary", revision.summary},   {"message", revision.message}};
}

int list_stack_revisions(const AppOptions& given, Session& session) {
  Console& console = session.console;
  forbid(session.global, {{"--app"}, {"--show"}, {"--diff"}, {"--values"}, {"--show-secrets"}},
         "is for one app's history, and cannot be combined with -s");
  console.document()["revisions"] = Json::array();
  for (const auto& [target, revisions] : read_stack_history(given, session)) {
    std::vector<std::vector<std::string>> rows{
        {"REVISION", "AGE", "OUTCOME", "BY", "AS", "APPS", "SUMMARY", "MESSAGE"}};
    for (const state::Revision& each : revisions) {
      std::vector<std::string> names;
      Json& stored = console.document()["revisions"].emplace_back(revision_json(each));
      stored.update({{"target", target}, {"apps", Json::array()}});
      for (const plan::MemberRevision& member : each.members) {
        if (member.is_outside) continue;
        const AppName app = app_named(member.app).value_or(AppName{});
        names.push_back(fmt::format("{}@{}", app.name, member.number));
        stored["apps"].push_back({{"name", app.name},
                                  {"namespace", app.ns},
                                  {"revision", member.number},
                                  {"chart", member.chart},
                                  {"chartVersion", member.chart_version}});
      }
      rows.push_back(row_of(each, some_of(names, 4)));
    }
    if (!target.empty()) console.say("# " + target);
    revisions.empty() ? console.say("There is no revision yet.") : render::print_table(console.out(), rows);
  }
  return exit_success;
}

void list_revisions(const state::Record& record, Console& console) {
  std::vector<std::vector<std::string>> rows{
      {"REVISION", "AGE", "OUTCOME", "BY", "AS", "STORED", "SUMMARY", "MESSAGE"}};
  constexpr std::ptrdiff_t chart_column = 6;
  const bool has_charts =
      std::ranges::any_of(record.revisions, [](const state::Revision& each) { return !each.chart.empty(); });
  if (has_charts) rows.back().insert(rows.back().begin() + chart_column, "CHART");
  for (const state::Revision& each : record.revisions) {
    rows.push_back(row_of(each, each.parts > 0 ? "yes" : "no"));
    console.document()["revisions"]
        .emplace_back(revision_json(each))
        .update({{"stored", each.parts > 0}, {"chart", each.chart}, {"chartVersion", each.chart_version}});
    if (has_charts)
      rows.back().insert(rows.back().begin() + chart_column,
                         each.chart.empty() ? "" : each.chart + "-" + each.chart_version);
  }
  render::print_table(console.out(), rows);
}

void print_revision(const Objects& manifests, Console& console) {
  console.document()["manifests"] = mapped(manifests, &Object::body);
  console.print_manifests(manifests);
}

// Helm's stand in comments beside the revision's own, so that the output can be passed to --values.
void print_values(const deploy::RevisionValues& values, Console& console) {
  console.document().update({{"values", values.own}, {"helmValues", values.of_helm}});
  if (!values.own.is_null()) console.out() << manifest::to_yaml(values.own);
  for_each_member(values.of_helm, "", [&](const std::string& release, const Json& its) {
    console.out() << "# The Helm release " << release << " had these when it was taken over:\n";
    for (const std::string& line : split(trim(manifest::to_yaml(its)), '\n'))
      console.out() << (values.own.is_null() ? "" : "# ") << line << '\n';
  });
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
  if (is_for_stack(options.app, session)) return list_stack_revisions(options.app, session);
  require(session.global, "--app", !options.app.name.empty());
  if (options.show && options.diff) throw Error("--show and --diff cannot be combined");
  if (options.values && (options.show || options.diff))
    throw Error("--values cannot be combined with --show or --diff");
  if (options.shows_secrets && !options.values) throw Error("--show-secrets applies only to --values");
  if (!options.show && !options.diff && !options.values) session.console.document()["revisions"] = Json::array();
  kube::Client& client = session.client();
  const AppName name = session.app(options.app);
  const observe::AppState app = observe::load_app_state(client, name);
  const state::Record& record = observe::existing_record(client, app, name);
  if (options.show) {
    print_revision(deploy::manifests_of(client, app, record, *options.show), session.console);
  } else if (options.values) {
    print_values(deploy::stored_values(client, record, *options.values, options.shows_secrets), session.console);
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
      .summary = "List the revisions of an app or a stack, or show one of an app's",
      .examples = {"davit history -a shop -n shop", "davit history -a shop --diff 7",
                   "davit history -s platform.yaml --target prod"},
      .flags = app_flags(options->app, false) +
               Flags{{"-s,--stack", &options->app.stack, "FILE", "The revisions of a stack"}} +
               only(stack_flags(options->app), {"--target", "--var", "--var-file"}) +
               Flags{{"--show", &options->show, "N", "Print the manifests of this revision, with secret values masked"},
                     {"--diff", &options->diff, "N", "Show how they differ from those of the revision before"},
                     {"--values", &options->values, "N", "Print the values that its chart was given"},
                     {"--show-secrets", &options->shows_secrets, "", "With --values, also those that were encrypted"},
                     output_flag(session.global)},
      .run = [options, &session] { return run_history(*options, session); },
  };
}

}  // namespace davit::cli
