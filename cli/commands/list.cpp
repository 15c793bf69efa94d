#include "args/flags.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "compat/kapp/filters.hpp"
#include "status/list_apps.hpp"

namespace davit::cli {
namespace {

struct ListOptions {
  bool all_namespaces = false;
  FilterOptions filter;
};

KappTable apps_table(const std::vector<status::AppSummary>& apps, bool all_namespaces) {
  KappTable table{"apps",
                  {{"namespace", "Namespace", !all_namespaces},
                   {"name", "Name"},
                   {"label", "Label", true},
                   {"namespaces", "Namespaces"},
                   {"last_change_successful", "Lcs"},
                   {"last_change_age", "Lca"}}};
  for (const status::AppSummary& each : apps) {
    table.rows.push_back({each.name.ns, each.name.name, each.label, join(each.namespaces, ","),
                          kapp_boolean(status::succeeded(each.last)), kapp_age(each.last.started)});
  }
  return table;
}

int run_list(const ListOptions& options, Session& session) {
  Json& listed = session.console.document()["apps"] = Json::array();
  const compat::Filter filter(filter_of(options.filter), time_now());
  kube::Client& client = session.client();
  const std::string ns = options.all_namespaces ? "" : session.ns();
  Diagnostics warnings;
  std::vector<status::AppSummary> apps = status::list_apps(client, ns, warnings);
  std::erase_if(apps, [&](const status::AppSummary& each) { return !filter.passes(each.record, &each.record); });
  session.console.warn(warnings);
  std::vector<std::vector<std::string>> rows{
      {"NAMESPACE", "NAME", "OBJECTS", "REVISION", "STATUS", "AGE", "CHART", "LAST CHANGE"}};
  for (const auto& [name, label, record, objects, namespaces, last] : apps) {
    rows.push_back({name.ns, name.name, objects ? std::to_string(*objects) : "",
                    objects ? std::to_string(last.number) : "", last.outcome, render::age_of(last.started),
                    join_filled({last.chart, last.chart_version}, "-"), last.summary});
    listed.push_back({{"namespace", name.ns},
                      {"name", name.name},
                      {"tool", objects ? "davit" : "kapp"},
                      {"objects", objects ? Json(*objects) : Json()},
                      {"revision", last.number},
                      {"outcome", last.outcome},
                      {"changed", last.started},
                      {"summary", last.summary},
                      {"chart", last.chart},
                      {"chartVersion", last.chart_version},
                      {"label", label}});
  }
  if (session.console.wants_kapp_tables()) {
    session.console.table(apps_table(apps, options.all_namespaces));
  } else if (!apps.empty()) {
    render::print_table(session.console.out(), rows);
  } else {
    session.console.notice(ns.empty() ? "There are no apps."
                                      : "There are no apps in the namespace " + ns + "; -A looks in all.");
  }
  return exit_success;
}

}  // namespace

Command list_command(Session& session) {
  const auto options = std::make_shared<ListOptions>();
  return {
      .name = "list",
      .aliases = {"ls", "l"},
      .summary = "List the apps of a namespace",
      .examples = {"davit list -n shop", "davit list -A"},
      .flags = Flags{all_namespaces_flag(options->all_namespaces), output_flag(session.global)} +
               kapp_list_flags(options->filter),
      .run = [options, &session] { return run_list(*options, session); },
  };
}

}  // namespace davit::cli
