#include <iostream>

#include "app/store.hpp"
#include "flags.hpp"
#include "session.hpp"

namespace davit::cli {
namespace {

int run(const Arguments& arguments, const Console& console) {
  const auto client = connect(arguments, console);
  const std::string ns = arguments.all_namespaces ? "" : namespace_of(arguments, client->connection().config().ns);
  Diagnostics warnings;
  std::vector<std::vector<std::string>> rows{
      {"NAMESPACE", "NAME", "OBJECTS", "REVISION", "STATUS", "AGE", "LAST CHANGE"}};
  for (const app::Record& record : app::list_records(*client, ns, warnings)) {
    const app::Revision last = record.revisions.empty() ? app::Revision{} : record.revisions.back();
    rows.push_back({record.app.ns, record.app.name, std::to_string(record.object_count), std::to_string(last.number),
                    last.outcome, render::age_of(last.started), last.summary});
  }
  console.warn(warnings);
  if (rows.size() > 1) {
    render::print_table(std::cout, rows);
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
      .aliases = {"ls"},
      .summary = "List the apps of a namespace",
      .examples = {"davit list -n shop", "davit list -A"},
      .flags = {all_namespaces_flag(arguments)},
      .run = run,
  };
}

}  // namespace davit::cli
