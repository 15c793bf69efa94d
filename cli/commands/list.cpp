
#include "args/flags.hpp"
#include "args/kapp_flags.hpp"
#include "args/options.hpp"
#include "base/text.hpp"
#include "commands/session.hpp"
#include "compat/kapp/filters.hpp"
#include "status/list_apps.hpp"

namespace davit::cli {
namespace {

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

int run_list(const Arguments& arguments, Console& console) {
  Json& listed = console.document()["apps"] = Json::array();
  const compat::Filter filter(filter_of(arguments), time_now());
  const auto client = connect(arguments, console);
  const std::string ns = arguments.all_namespaces ? "" : namespace_of(arguments, client->connection().config().ns);
  Diagnostics warnings;
  std::vector<status::AppSummary> apps = status::list_apps(*client, ns, warnings);
  std::erase_if(apps, [&](const status::AppSummary& each) { return !filter.passes(each.record, &each.record); });
  console.warn(warnings);
  std::vector<std::vector<std::string>> rows{
      {"NAMESPACE", "NAME", "OBJECTS", "REVISION", "STATUS", "AGE", "LAST CHANGE"}};
  for (const auto& [name, label, record, objects, namespaces, last] : apps) {
    rows.push_back({name.ns, name.name, objects ? std::to_string(*objects) : "",
                    objects ? std::to_string(last.number) : "", last.outcome, render::age_of(last.started),
                    last.summary});
    listed.push_back({{"namespace", name.ns},
                      {"name", name.name},
                      {"tool", objects ? "davit" : "kapp"},
                      {"objects", objects ? Json(*objects) : Json()},
                      {"revision", last.number},
                      {"outcome", last.outcome},
                      {"changed", last.started},
                      {"summary", last.summary},
                      {"label", label}});
  }
  if (console.wants_kapp_tables()) {
    console.table(apps_table(apps, arguments.all_namespaces));
  } else if (!apps.empty()) {
    render::print_table(console.out(), rows);
  } else {
    console.notice(ns.empty() ? "There are no apps."
                              : "There are no apps in the namespace " + ns + "; -A looks in all.");
  }
  return exit_success;
}

}  // namespace

Command list_command(Arguments& arguments) {
  return {
      .name = "list",
      .aliases = {"ls", "l"},
      .summary = "List the apps of a namespace",
      .examples = {"davit list -n shop", "davit list -A"},
      .flags = Flags{all_namespaces_flag(arguments), output_flag(arguments)} + kapp_list_flags(arguments),
      .run = run_list,
  };
}

}  // namespace davit::cli
