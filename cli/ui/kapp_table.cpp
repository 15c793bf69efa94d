#include "ui/kapp_table.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "compat/kapp/annotations.hpp"
#include "compat/kapp/output_terms.hpp"
#include "render/text.hpp"

namespace davit::cli {
namespace {

std::vector<std::size_t> visible_columns(const KappTable& table, const std::vector<std::string>& chosen) {
  std::set<std::size_t> visible;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (chosen.empty() && !table.columns[i].hidden) visible.insert(i);
  }
  for (const std::string& name : chosen) {
    const auto found = std::ranges::find_if(table.columns, [&](const KappColumn& column) {
      return is_among(lower(name), {column.key, lower(column.title)});
    });
    if (found == table.columns.end()) {
      throw Error("--column: there is no column " + name,
                  "There are: " + join(mapped(table.columns, &KappColumn::key), ", "));
    }
    visible.insert(static_cast<std::size_t>(found - table.columns.begin()));
  }
  return {visible.begin(), visible.end()};
}

std::string strategy_cell(const plan::Step& step) {
  if (step.action() == plan::Action::orphan) return "orphan";
  const std::string* create = compat::kapp_annotation(step.object, "create-strategy");
  if (step.action() == plan::Action::create) return create == nullptr ? "" : replace_all(*create, "-", " ");
  return compat::op_of(step) == "update" ? replace_all(std::string(plan::name_of(step.policy.update)), "-", " ") : "";
}

}  // namespace

Json table_json(const KappTable& table, const std::vector<std::string>& chosen) {
  Json result = {
      {"Content", table.content}, {"Rows", Json::array()}, {"Notes", table.notes.empty() ? Json() : Json(table.notes)}};
  for (const std::size_t column : visible_columns(table, chosen)) {
    result["Header"][table.columns[column].key] = table.columns[column].title;
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      result["Rows"][row][table.columns[column].key] = table.rows[row][column];
    }
  }
  return result;
}

void print_kapp_table(std::ostream& out, const KappTable& table, const std::vector<std::string>& chosen,
                      bool bare_rows) {
  std::vector<std::vector<std::string>> rows(table.rows.size() + 1);
  for (const std::size_t column : visible_columns(table, chosen)) {
    rows[0].push_back(table.columns[column].title);
    for (std::size_t row = 0; row < table.rows.size(); ++row) rows[row + 1].push_back(table.rows[row][column]);
  }
  if (!bare_rows) {
    render::print_table(out, rows);
    for (const std::string& note : table.notes) out << note << '\n';
    return;
  }
  for (std::size_t row = 1; row < rows.size(); ++row) {
    for (std::string& cell : rows[row]) cell = cell.empty() ? "-" : printable(render::one_line(cell));
    out << join(rows[row], "\t") << '\n';
  }
}

KappTable changes_table(const plan::Plan& plan) {
  KappTable table{.columns = {{"namespace", "Namespace"},
                              {"name", "Name"},
                              {"kind", "Kind"},
                              {"version", "Version", true},
                              {"age", "Age"},
                              {"op", "Op"},
                              {"op_strategy", "Op st."},
                              {"wait_to", "Wait to"},
                              {"reconcile_state", "Rs"},
                              {"reconcile_info", "Ri"}},
                  .notes = compat::notes_of(plan)};
  for (const plan::Step& step : plan.steps) {
    if (!compat::has_row(step)) continue;
    const std::optional<Object> live = step.leaves() ? step.object : step.live;
    const health::Readiness readiness = live ? step.readiness_of(*live) : health::Readiness{};
    const char* unready = readiness.state == health::Readiness::State::failed ? "failed" : "pending";
    table.rows.push_back({kapp_namespace(step.id().ns), step.id().name, step.id().kind, step.resource.api_version(),
                          live ? kapp_age(text_at(live->body(), "metadata.creationTimestamp")) : "",
                          std::string(compat::op_of(step)), strategy_cell(step), std::string(compat::wait_of(step)),
                          live ? kapp_state(readiness.ready() ? "ready" : unready) : "",
                          readiness.ready() ? "" : readiness.detail});
  }
  std::ranges::sort(table.rows);
  return table;
}

std::string kapp_age(std::string_view timestamp) {
  const auto then = parse_timestamp(timestamp);
  if (!then) return "";
  const std::int64_t seconds = std::max<std::int64_t>(0, (time_now() - *then).count());
  for (const auto& [length, unit] : {std::pair{86'400, 'd'}, {3'600, 'h'}, {60, 'm'}}) {
    if (seconds >= length) return fmt::format("{}{}", seconds / length, unit);
  }
  return fmt::format("{}s", seconds);
}

std::string kapp_namespace(const std::string& ns) { return ns.empty() ? "(cluster)" : ns; }

std::string kapp_state(std::string_view state) {
  if (state == "ready") return "ok";
  if (state == "failed") return "fail";
  return is_among(state, {"pending", "deleting"}) ? "ongoing" : "error";
}

std::string kapp_boolean(std::optional<bool> value) { return value ? fmt::format("{}", *value) : ""; }

}  // namespace davit::cli
