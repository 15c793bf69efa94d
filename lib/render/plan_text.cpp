#include "render/plan_text.hpp"

#include <sstream>

#include <fmt/core.h>

#include "base/text.hpp"
#include "render/impact.hpp"
#include "render/outline.hpp"

namespace davit::render {
namespace {

using plan::Action;

constexpr std::string_view detail_indent = "               ";
constexpr std::size_t brief_lines = 8;
constexpr std::size_t lead_width = 13;
constexpr std::size_t widest_name_column = 44;
constexpr std::size_t most_unfolded = 30;

char sign_of(Action action) {
  switch (action) {
    case Action::create: return '+';
    case Action::update: return '~';
    case Action::replace: return '!';
    case Action::remove: return '-';
    case Action::await:
    case Action::unknown: return '?';
    default: return '=';
  }
}

std::string lead_of(Action action, Style style) {
  return "  " + style(fmt::format("{} {:<8} ", sign_of(action), plan::name_of(action)), colour_of(action));
}

// Breaks the text after a `separator`, which ends in a space. Later lines are indented by `indent`.
std::string wrapped(std::string_view text, std::string_view separator, std::size_t indent, std::size_t width) {
  constexpr std::size_t narrowest = 30;
  const std::size_t room = std::max(width, indent + narrowest) - indent;
  std::string lines;
  while (text.size() > room) {
    std::size_t end = text.substr(0, room + 1).rfind(separator);
    if (end == std::string::npos) end = text.find(separator);
    if (end == std::string::npos) break;
    lines.append(text.substr(0, end + separator.size() - 1)).append("\n").append(indent, ' ');
    text.remove_prefix(end + separator.size());
  }
  return lines.append(text);
}

// Takes out of `rows` those that say no more than their action, if an action has many, and prints their counts by kind.
bool print_counts(std::ostream& out, std::vector<Row>& rows, const plan::Plan& plan, std::size_t width, Style style) {
  const auto is_countable = [&](const Row& row) {
    return row.node && row.details.empty() && !plan.steps[*row.node].leaves() && row.action != Action::replace &&
           plan.steps[*row.node].running_hook() == nullptr;
  };
  std::map<Action, std::size_t> totals;
  for (const Row& row : rows) totals[row.action] += is_countable(row) ? 1 : 0;
  std::map<Action, std::map<std::string, std::size_t>> counts;
  std::erase_if(rows, [&](const Row& row) {
    if (!row.node || !is_countable(row) || totals[row.action] <= most_unfolded) return false;
    ++counts[row.action][plan.steps[*row.node].id().kind];
    return true;
  });
  for (const auto& [action, kinds] : counts) {
    std::vector<std::string> entries;
    for (const auto& [kind, count] : kinds) entries.push_back(fmt::format("{} {}", count, kind));
    out << lead_of(action, style) << style(wrapped(join(entries, ", "), ", ", lead_width, width)) << '\n';
  }
  return !counts.empty();
}

// Takes out the rows that only repeat the app's line. Each object that an app loses while it stays keeps its row.
void leave_to_counts(std::vector<Row>& rows, const plan::Plan& plan) {
  constexpr std::ptrdiff_t most_listed = 5;
  const bool goes = plan.options.goal == plan::Goal::delete_app;
  const auto is_plain = [&](const Row& row) {
    if (!row.node || !row.details.empty()) return false;
    const plan::Step& step = plan.steps[*row.node];
    if (step.leaves())
      return step.is_other_tools_record() || (goes && (step.deletes() || plan.options.release != plan::Release::none));
    return is_among(row.action, std::array{Action::create, Action::take_over}) &&
           (step.running_hook() == nullptr || plan.is_first);
  };
  if (goes || plan.is_first || std::ranges::count_if(rows, is_plain) > most_listed) std::erase_if(rows, is_plain);
}

void fold_records(std::vector<Row>& rows, const plan::Plan& plan) {
  const auto is_record = [&](const Row& row) { return row.node && plan.steps[*row.node].is_other_tools_record(); };
  if (std::ranges::count_if(rows, is_record) <= 3) return;
  const std::size_t count = std::erase_if(rows, is_record);
  rows.push_back({Action::remove, fmt::format("{} records that the earlier tool kept of the app", count)});
}

void print_row(std::ostream& out, Row row, std::size_t name_width, const PlanLayout& layout, Style style) {
  Details& lines = row.details;
  if (const std::size_t most = std::max(brief_lines, row.essential); lines.size() > most + 1) {
    lines[most] = {0, fmt::format("... {} more lines; -c shows them", lines.size() - most), Colour::dim};
    lines.resize(most + 1);
  }
  const std::string name = one_line(row.name);
  const auto padded = [&](std::size_t width) { return style(fmt::format("{:<{}}  ", name, width)); };
  const auto fits = [&](std::size_t width) {
    return !layout.in_full && row.note.empty() && lines.size() == 1 &&
           lead_width + std::max(width, name.size()) + 2 + lines.front().text.size() <= layout.width;
  };
  out << lead_of(row.action, style);
  if (fits(0)) {
    out << padded(fits(name_width) ? name_width : 0) << style(one_line(lines.front().text)) << '\n';
    return;
  }
  out << (row.note.empty() ? style(name) : padded(name_width) + style(one_line(row.note), Colour::dim)) << '\n';
  for (const auto& [mark, text, colour] : lines) {
    out << detail_indent << style(one_line(mark == 0 ? text : fmt::format("  {} {}", mark, text)), colour) << '\n';
  }
}

}  // namespace

bool print_rows(std::ostream& out, const plan::Plan& plan, const PlanLayout& layout, Style style) {
  const std::size_t room = std::max(layout.width, detail_indent.size()) - detail_indent.size();
  std::vector<Row> rows = layout.in_full ? rows_in_full(plan, layout.context) : outline(plan, layout.context, room);
  if (layout.is_of_stack) leave_to_counts(rows, plan);
  const bool has_counts = !layout.in_full && print_counts(out, rows, plan, layout.width, style);
  if (!layout.in_full) fold_records(rows, plan);
  // Shared changes have a column of their own.
  std::map<bool, std::size_t> name_widths;
  for (const Row& row : rows) {
    std::size_t& width = name_widths[row.node.has_value()];
    if (row.name.size() <= widest_name_column) width = std::max(width, row.name.size());
  }
  for (const Row& row : rows) print_row(out, row, name_widths[row.node.has_value()], layout, style);
  return has_counts;
}

void print_plan(std::ostream& out, const plan::Plan& plan, const PlanLayout& layout, Style style) {
  std::ostringstream rows;
  const bool has_counts = print_rows(rows, plan, layout, style);
  out << rows.str() << (rows.str().empty() ? "" : "\n");
  if (has_counts) out << "-c lists every object.\n";
  for (const std::string& remark : plan.findings.notes()) out << style(one_line(remark)) << '\n';
}

void print_impact(std::ostream& out, const plan::Plan& plan, const PlanLayout& layout, Style style) {
  print_impact(out, impact_lines(plan, layout.in_full ? Extent::every_right : Extent::brief), layout.width, style);
}

void print_impact(std::ostream& out, const std::vector<ImpactLine>& lines, std::size_t width, Style style) {
  if (lines.empty()) return;
  std::size_t label_width = 0;
  for (const ImpactLine& line : lines) label_width = std::max(label_width, line.label.size());
  out << style("Impact", Colour::bold) << '\n';
  for (const auto& [label, text, severity, advice, is_list] : lines) {
    out << "  "
        << style(fmt::format("{:<{}}", label, label_width),
                 severity == plan::Severity::note ? Colour::none : Colour::yellow)
        << "  " << style(wrapped(one_line(text), is_list && !contains(text, "; ") ? ", " : " ", label_width + 4, width))
        << '\n';
    // In one piece, since it may be a command.
    if (!advice.empty()) out << std::string(label_width + 4, ' ') << style(one_line(advice), Colour::dim) << '\n';
  }
  out << '\n' << std::flush;
}

Colour colour_of(Action action) {
  switch (action) {
    case Action::create: return Colour::green;
    case Action::update: return Colour::yellow;
    case Action::replace:
    case Action::remove: return Colour::red;
    default: return Colour::cyan;
  }
}

}  // namespace davit::render
