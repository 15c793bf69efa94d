#include "status/inspect.hpp"

#include <algorithm>

#include "args/flags.hpp"
#include "args/kapp_flags.hpp"
#include "args/options.hpp"
#include "base/text.hpp"
#include "commands/session.hpp"
#include "compat/kapp/filters.hpp"
#include "diff/fields.hpp"
#include "manifest/yaml_writer.hpp"
#include "render/json.hpp"

namespace davit::cli {
namespace {

using Rows = std::vector<status::Inspected>;

std::string created_of(const status::Inspected& row) {
  return row.live ? text_at(row.live->body(), "metadata.creationTimestamp") : "";
}

// All of the object, or with --status only that and its identity. Null if it is not there.
Json body_to_show(const status::Inspected& row, const Arguments& arguments) {
  if (!row.live) return nullptr;
  Json body = diff::shown_whole(*row.live);
  if (!arguments.managed_fields) body["metadata"].erase("managedFields");
  if (!arguments.status) return body;
  Json brief = {{"apiVersion", row.live->api_version()},
                {"kind", row.id.kind},
                {"metadata", {{"name", row.id.name}}},
                {"status", at(body, "status")}};
  if (!row.id.ns.empty()) brief["metadata"]["namespace"] = row.id.ns;
  return brief;
}

Json inspected_json(const Rows& rows, const Arguments& arguments) {
  Json objects = Json::array();
  for (const status::Inspected& row : rows) {
    Json entry = render::identity_json(row.id);
    entry.update({{"state", row.state}, {"detail", row.detail}, {"created", created_of(row)}, {"depth", row.depth}});
    if (arguments.raw || arguments.status) entry["object"] = body_to_show(row, arguments);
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
  std::vector<std::size_t> depths;
  std::ranges::transform(rows, std::back_inserter(depths), &status::Inspected::depth);
  const std::vector<std::string> branches = render::tree_branches(depths);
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

void suggest_kinds(const Arguments& arguments, const Rows& rows, Console& console) {
  std::vector<std::string> present;
  for (const status::Inspected& row : rows) present.push_back(row.id.kind);
  for (const std::string& kind : arguments.filter.lists.at("kinds")) {
    const bool matches =
        std::ranges::any_of(present, [&](const std::string& each) { return matches_pattern(each, kind); });
    if (!matches && !nearest(kind, present).empty()) {
      console.warn(
          Diagnostic{.message = "the app has no " + kind, .hint = "Did you mean " + nearest(kind, present) + "?"});
    }
  }
}

int run_inspect(const Arguments& arguments, Console& console) {
  console.document()["objects"] = Json::array();
  const compat::Filter filter(filter_of(arguments), time_now());
  const auto client = connect(arguments, console);
  const bool prints_objects = arguments.raw || arguments.status;
  Diagnostics warnings;
  Rows rows = status::inspect(*client, app_named(arguments, *client),
                              {arguments.tree || console.wants_kapp_tables(), prints_objects}, warnings);
  if (arguments.managed_fields && !arguments.raw) warnings.push_back({"--managed-fields has no effect without --raw"});
  console.warn(warnings);
  suggest_kinds(arguments, rows, console);
  std::erase_if(rows, [&](const status::Inspected& row) {
    return !filter.passes(row.live.value_or(Object(row.id)), row.live ? &*row.live : nullptr);
  });
  if (console.format() == Format::json) {
    console.document()["objects"] = inspected_json(rows, arguments);
  } else if (prints_objects) {
    for (const status::Inspected& row : rows) {
      console.out() << (row.live ? "---\n" + manifest::to_yaml(body_to_show(row, arguments)) : "");
    }
  } else if (console.wants_kapp_tables()) {
    console.table(resources_table(rows));
  } else {
    print_rows(console.out(), rows, arguments.tree);
  }
  return exit_success;
}

}  // namespace

Command inspect_command(Arguments& arguments) {
  const Flags own =
      Flags{
          {"-t,--tree", &arguments.tree, "", "Also what they made, down to the pods"},
          {"--raw", &arguments.raw, "", "Print the objects, with secret values masked"},
          {"--status", &arguments.status, "", "Print the status of each"},
          output_flag(arguments),
      } +
      rare({{"--managed-fields", &arguments.managed_fields, "", "With --raw, keep metadata.managedFields"}});
  Flags selection = kapp_selection_flags(arguments);
  for (Flag& flag : selection) {
    if (flag.names.starts_with("--dangerous")) {
      flag = {.names = flag.names,
              .target = Flag::NoEffect{},
              .help = "inspect looks for what the record lists",
              .rare = true};
    }
  }
  return {
      .name = "inspect",
      .aliases = {"i", "is", "insp"},
      .summary = "List an app's objects, with their state",
      .examples = {"davit inspect -a shop -n shop --tree", "davit inspect -a shop --filter-kind Deployment --status"},
      .flags = app_flags(arguments, true) + own + selection,
      .run = run_inspect,
  };
}

}  // namespace davit::cli
