#include "args/flags.hpp"
#include "commands/commands.hpp"
#include "deploy/app_readiness.hpp"
#include "ui/inspected.hpp"

namespace davit::cli {
namespace {

int run_health(const PlanOptions& options, Session& session) {
  Json& objects = session.console.document()["objects"] = Json::array();
  Diagnostics warnings;
  const std::vector<status::Inspected> rows =
      deploy::judge(session.rendered(options, plan::Goal::deploy).documents, warnings);
  session.console.warn(warnings);
  std::vector<std::vector<std::string>> table{{"NAMESPACE", "KIND", "NAME", "STATE", "DECIDED BY", "DETAIL"}};
  for (const status::Inspected& row : rows) {
    table.push_back({row.id.ns, row.id.kind, row.id.name, row.state, row.rule, row.detail});
    objects.push_back(inspected_json(row));
  }
  render::print_table(session.console.out(), table);
  const bool all_ready = std::ranges::all_of(rows, [](const status::Inspected& row) { return row.state == "ready"; });
  return all_ready ? exit_success : exit_not_ready;
}

}  // namespace

Command health_command(Session& session) {
  const auto options = std::make_shared<PlanOptions>();
  return {
      .name = "health",
      .summary = "Judge whether objects are ready, as they are given and without a cluster",
      .examples = {"kubectl get certificates,kafkas -A -o yaml | davit health -f -",
                   "davit health -f rules.yaml -f database.yaml"},
      .flags = source_flags(*options) + Flags{output_flag(session.global)},
      .run = [options, &session] { return run_health(*options, session); },
  };
}

}  // namespace davit::cli
