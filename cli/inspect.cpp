#include "app/inspect.hpp"

#include <iostream>

#include "flags.hpp"
#include "session.hpp"

namespace davit::cli {
namespace {

int run(const Arguments& arguments, const Console& console) {
  const auto client = connect(arguments, console);
  const AppName name = options_of(arguments, plan::Goal::deploy, client->connection().config().ns).app;
  std::vector<std::vector<std::string>> rows{{"NAMESPACE", "KIND", "NAME", "STATE", "AGE", "DETAIL"}};
  for (const app::Inspected& each : app::inspect(*client, name)) {
    rows.push_back({each.id.ns, each.id.kind, each.id.name, each.state, render::age_of(each.created), each.detail});
  }
  render::print_table(std::cout, rows);
  return exit_success;
}

}  // namespace

Command inspect_command(Arguments& arguments) {
  return {
      .name = "inspect",
      .summary = "List an app's objects, with their state",
      .examples = {"davit inspect -a shop -n shop"},
      .flags = app_flags(arguments, true),
      .run = run,
  };
}

}  // namespace davit::cli
