
#include "args/flags.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "commands/stack.hpp"
#include "compat/kapp/filters.hpp"
#include "deploy/app_readiness.hpp"
#include "manifest/yaml_writer.hpp"
#include "ui/inspected.hpp"

namespace davit::cli {
namespace {

struct InspectOptions {
  AppOptions app;
  FilterOptions filter;
  bool tree = false;
  bool raw = false;
  bool status = false;
  bool managed_fields = false;
};

using Rows = std::vector<status::Inspected>;

// All of the object, or with --status only that and its identity. Null if it is not there.
Json body_to_show(const status::Inspected& row, const InspectOptions& options) {
  if (!row.live) return nullptr;
  Json body = diff::shown_whole(*row.live);
  if (!options.managed_fields) body["metadata"].erase("managedFields");
  if (!options.status) return body;
  Json brief = {{"apiVersion", row.live->api_version()},
                {"kind", row.id.kind},
                {"metadata", {{"name", row.id.name}}},
                {"status", at(body, "status")}};
  if (!row.id.ns.empty()) brief["metadata"]["namespace"] = row.id.ns;
  return brief;
}

Json objects_json(const Rows& rows, const InspectOptions& options) {
  Json objects = Json::array();
  for (const status::Inspected& row : rows) {
    Json entry = inspected_json(row);
    if (options.raw || options.status) entry["object"] = body_to_show(row, options);
    objects.push_back(std::move(entry));
  }
  return objects;
}

KappTable resources_table(const Rows& rows) {
  KappTable table{"resources",
                  {{"namespace", "Namespace"},
                   {"name", "Name"},
                   {"kind", "Kind"},
                   {"version", "Version", true},
                   {"owner", "Owner"},
                   {"reconcile_state", "Rs"},
                   {"reconcile_info", "Ri"},
                   {"age", "Age"}}};
  for (const status::Inspected& row : rows) {
    if (!row.live) continue;
    table.rows.push_back({kapp_namespace(row.id.ns), row.id.name, row.id.kind, row.live->api_version(),
                          row.depth == 0 ? "kapp" : "cluster", kapp_state(row.state),
                          row.state == "ready" ? "" : row.detail, kapp_age(created_of(row))});
  }
  return table;
}

void print_rows(std::ostream& out, const Rows& rows, bool as_tree) {
  const std::vector<std::string> branches = render::tree_branches(mapped(rows, &status::Inspected::depth));
  std::vector<std::vector<std::string>> table{{"NAMESPACE", "KIND", "NAME", "STATE", "AGE", "DETAIL"}};
  if (as_tree) table = {{"NAMESPACE", "OBJECT", "STATE", "AGE", "DETAIL"}};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const status::Inspected& row = rows[i];
    std::vector<std::string>& cells = table.emplace_back(
        std::vector{row.id.ns, row.id.kind, row.id.name, row.state, render::age_of(created_of(row)), row.detail});
    if (!as_tree) continue;
    cells[1] = branches[i] + row.id.str(row.id.ns);
    cells.erase(cells.begin() + 2);
  }
  render::print_table(out, table);
}

void suggest_kinds(const InspectOptions& options, const Rows& rows, Session& session) {
  const auto present = mapped(rows, [](const status::Inspected& row) { return row.id.kind; });
  for (const std::string& kind : options.filter.lists.at("kinds")) {
    const bool matches =
        std::ranges::any_of(present, [&](const std::string& each) { return matches_pattern(each, kind); });
    if (const std::string hint = matches ? "" : did_you_mean(kind, present); !hint.empty())
      session.console.warn(Diagnostic{.message = "the app has no " + kind, .hint = hint});
  }
}

int run_inspect(const AppOptions& app, const InspectOptions& options, Session& session) {
  session.console.document()["objects"] = Json::array();
  const compat::Filter filter(filter_of(options.filter), time_now());
  kube::Client& client = session.client();
  const bool prints_objects = options.raw || options.status;
  Diagnostics warnings;
  Rows rows = deploy::inspect_app(client, session.app(app),
                                  {options.tree || session.console.wants_kapp_tables(), prints_objects}, warnings);
  if (options.managed_fields && !options.raw) warnings.push_back({"--managed-fields has no effect without --raw"});
  session.console.warn(warnings);
  suggest_kinds(options, rows, session);
  std::erase_if(rows, [&](const status::Inspected& row) {
    return !filter.passes(row.live.value_or(Object(row.id)), row.live ? &*row.live : nullptr);
  });
  if (session.console.format() == Format::json) {
    session.console.document()["objects"] = objects_json(rows, options);
  } else if (prints_objects) {
    for (const status::Inspected& row : rows) {
      session.console.out() << (row.live ? "---\n" + manifest::to_yaml(body_to_show(row, options)) : "");
    }
  } else if (session.console.wants_kapp_tables()) {
    session.console.table(resources_table(rows));
  } else {
    print_rows(session.console.out(), rows, options.tree);
  }
  return exit_success;
}

}  // namespace

Command inspect_command(Session& session) {
  const auto options = std::make_shared<InspectOptions>();
  const Flags own =
      Flags{
          {"-t,--tree", &options->tree, "", "Also what they made, down to the pods"},
          {"--raw", &options->raw, "", "Print the objects, with secret values masked"},
          {"--status", &options->status, "", "Print the status of each"},
          output_flag(session.global),
      } +
      rare({{"--managed-fields", &options->managed_fields, "", "With --raw, keep metadata.managedFields"}});
  plan::Options unused;
  Flags selection = kapp_selection_flags(options->filter, unused);
  for (Flag& flag : selection) {
    if (flag.names.starts_with("--dangerous")) {
      flag = {.names = flag.names,
              .help = "inspect looks for what the record lists",
              .rare = true,
              .effect = Flag::Effect::none};
    }
  }
  return {
      .name = "inspect",
      .aliases = {"i", "is", "insp"},
      .summary = "List an app's objects, with their state",
      .examples = {"davit inspect -a shop -n shop --tree", "davit inspect -a shop --filter-kind Deployment --status"},
      .flags = app_flags(options->app, false) + stack_flags(options->app) + own + selection,
      .run =
          [options, &session] {
            return for_each_app({.app = options->app}, session,
                                [&](const PlanOptions& own) { return run_inspect(own.app, *options, session); });
          },
  };
}

}  // namespace davit::cli
