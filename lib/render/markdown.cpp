#include "render/markdown.hpp"

#include <sstream>

#include <fmt/core.h>

#include "base/text.hpp"
#include "render/outline.hpp"
#include "render/overview.hpp"

namespace davit::render {
namespace {

// For a heading, a table's cell or a summary.
std::string as_html(std::string_view text) {
  return with_entities(cut_to(printable(one_line(text)), 400), "&<>\"`*_[]|\\~@#$!", "&#");
}

// Whole lines, up to `room` bytes, in a fence that is longer than any run of backticks in them.
std::string fenced(const std::vector<std::string>& lines, std::string_view language, std::size_t room) {
  constexpr std::size_t longest_line = 500;
  std::string body;
  std::size_t taken = 0;
  for (; taken < lines.size(); ++taken) {
    const std::string line = cut_to(printable(one_line(lines[taken])), longest_line) + "\n";
    if (body.size() + line.size() > room) break;
    body += line;
  }
  if (taken < lines.size()) body += fmt::format("... {} more\n", count_of(lines.size() - taken, "line"));
  std::string fence = "```";
  while (contains(body, fence)) fence += '`';
  return fmt::format("{0}{1}\n{2}{0}\n", fence, language, body);
}

std::string diagnostics_block(const Diagnostics& errors, const Diagnostics& warnings, std::size_t room) {
  std::ostringstream text;
  for (const Diagnostic& error : errors) print_error(text, error, {});
  for (const Diagnostic& warning : warnings) print_warning(text, warning, {});
  return fenced(split(trim(text.str()), '\n'), "text", room);
}

// The lower, the sooner it is shown and the later it is cut.
enum Rank : std::uint8_t { takes_away, releases, of_images, of_many, changes_fields, adds };

Rank rank_of(const Row& row) {
  if (row.action == plan::Action::remove || row.action == plan::Action::replace) return takes_away;
  if (row.action == plan::Action::orphan) return releases;
  if (row.essential > 0) return of_images;
  if (!row.node) return of_many;
  return row.details.empty() ? adds : changes_fields;
}

std::string cell_of(const Row& row) {
  constexpr std::size_t usual_lines = 3;
  std::vector<std::string> lines;
  if (!row.note.empty()) lines.push_back(as_html(row.note));
  std::size_t count = 0;
  for (const Detail& each : row.details) {
    const std::size_t most = row.node ? std::max(usual_lines, row.essential) : 4 * usual_lines;
    if (each.mark == 0 && ++count <= most) lines.push_back("<code>" + as_html(each.text) + "</code>");
    if (each.mark == 0 && count == most + 1) lines.emplace_back("...");
  }
  return join(lines, "<br>");
}

std::string table_of(const std::vector<Row>& rows, std::size_t room) {
  constexpr std::size_t most_lesser_rows = 50;
  std::string table = "| Action | Object | Change |\n|---|---|---|\n";
  std::map<plan::Action, std::size_t> left_out;
  std::size_t lesser = 0;
  for (const Row& row : rows) {
    const std::string line =
        fmt::format("| {0}{1}{0} | {2} | {3} |\n", rank_of(row) == takes_away ? "**" : "", plan::name_of(row.action),
                    row.node ? "<code>" + as_html(row.name) + "</code>" : row.name, cell_of(row));
    if (table.size() + line.size() > room || (rank_of(row) > of_many && ++lesser > most_lesser_rows)) {
      ++left_out[row.action];
    } else {
      table += line;
    }
  }
  for (const auto& [action, count] : left_out) {
    table += fmt::format("| {} | and {} more | |\n", plan::name_of(action), count);
  }
  return table;
}

std::string impact_list(const std::vector<ImpactLine>& lines, std::size_t room) {
  std::string text = lines.empty() ? "" : "\n#### Impact\n\n";
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (text.size() > room) return text + fmt::format("- and {} more\n", lines.size() - i);
    // A list is cut short only if it has no room.
    const std::vector<std::string> parts =
        lines[i].is_list ? broken_to(lines[i].text, 300) : std::vector{lines[i].text};
    std::string own = join(mapped(parts, as_html), " ");
    if (text.size() + own.size() > room) own = as_html(lines[i].text);
    text += fmt::format("- **{}** {}{}\n", lines[i].label, own,
                        lines[i].advice.empty() ? "" : "<br>" + as_html(lines[i].advice));
  }
  return text;
}

// Empty if the row has nothing to show.
std::string folded_diff(const plan::Plan& plan, const Row& row, std::size_t context) {
  constexpr std::size_t room = 8'000;
  const bool is_summed_up =
      !row.node || (plan.steps[*row.node].object.is(kinds::crd) && row.action != plan::Action::create);
  std::vector<std::string> lines;
  for (const auto& [mark, text, colour] : is_summed_up ? row.details : details_of(plan.steps[*row.node], context)) {
    const char of_line = colour == Colour::green ? '+' : '!';
    lines.push_back(mark == 0 ? fmt::format("{} {}", of_line, text) : fmt::format("{}   {}", mark, text));
  }
  if (lines.empty() || (is_summed_up && lines.size() == 1)) return "";
  return fmt::format("\n<details><summary>{} <code>{}</code></summary>\n\n{}\n</details>\n", plan::name_of(row.action),
                     as_html(row.name), fenced(lines, "diff", room));
}

// Adds the table of objects, the notes and the diffs, for as long as the whole stays within `longest`.
std::string with_detail(std::string text, const plan::Plan& plan, std::size_t context, std::size_t longest) {
  constexpr std::size_t widest_line = 120;
  std::vector<Row> rows = outline(plan, context, widest_line);
  std::ranges::stable_sort(rows, {}, rank_of);
  if (!rows.empty()) text += "\n" + table_of(rows, longest / 2);
  const std::vector<std::string> remarks = plan.findings.notes();
  if (!remarks.empty()) text += "\n" + fenced(remarks, "text", longest / 20);

  constexpr std::size_t room_for_last_line = 200;
  std::size_t left_out = 0;
  for (const Row& row : rows) {
    const std::string diff = folded_diff(plan, row, context);
    if (diff.empty()) continue;
    if (left_out > 0 || text.size() + diff.size() + room_for_last_line > longest) {
      ++left_out;
    } else {
      text += diff;
    }
  }
  if (left_out > 0) {
    text += fmt::format("\nThe changes of {} more did not fit. `davit diff -c` shows them all.\n", left_out);
  }
  return text;
}

std::string table_of_apps(const std::vector<AppPlan>& apps, std::size_t room) {
  std::string table = "\n| | App | Chart | Changes |\n|---|---|---|---|\n";
  for (std::size_t index = 0; index < apps.size(); ++index) {
    if (table.size() > room) return table + fmt::format("| | and {} more | | |\n", apps.size() - index);
    const AppPlan& app = apps[index];
    table += fmt::format("| `{}` | {} | {} | {} |\n", sign_of(app), as_html(app.label), as_html(app.versions),
                         changes_of(*app.plan));
  }
  return apps.empty() ? "" : table;
}

}  // namespace

std::string plan_markdown(const plan::Plan& plan, const std::string& title, const Diagnostics& errors,
                          std::size_t context) {
  std::string text = fmt::format("### {}\n\n**{}**\n", as_html(title), conclusion_of(plan));
  if (!errors.empty()) text += "\n" + diagnostics_block(errors, {}, 4'000);
  text += impact_list(impact_lines(plan, Extent::every_finding), longest_comment / 5);
  const Diagnostics warnings = plan.findings.of(plan::Severity::warning);
  if (!warnings.empty()) text += "\n" + diagnostics_block({}, warnings, longest_comment / 8);
  return with_detail(std::move(text), plan, context, longest_comment);
}

std::string plans_markdown(const std::string& title, const std::vector<std::string>& conclusion,
                           const plan::Findings& findings, const Diagnostics& errors, const std::vector<AppPlan>& apps,
                           std::size_t context) {
  constexpr std::size_t least_for_one = 2'500;
  constexpr std::size_t room_for_last_lines = 1'500;
  std::string text = fmt::format("## {}\n", as_html(title));
  for (const std::string& line : conclusion) text += fmt::format("\n**{}**\n", as_html(line));
  text += table_of_apps(apps, 12'000);
  text += impact_list(impact_lines(apps, Extent::every_finding), 30'000);
  const Diagnostics warnings = findings.of(plan::Severity::warning);
  if (!errors.empty() || !warnings.empty()) text += "\n" + diagnostics_block(errors, warnings, 8'000);
  if (!findings.notes().empty()) text += "\n" + fenced(findings.notes(), "text", 2'000);
  // What deletes comes first, and what is new last.
  std::vector<AppPlan> ranked = apps;
  std::ranges::stable_sort(ranked, {}, [](const AppPlan& each) {
    return std::pair(each.plan->count(plan::Action::remove) + each.plan->count(plan::Action::replace) == 0,
                     each.plan->is_first);
  });
  std::vector<std::string> left_out;
  for (std::size_t i = 0; i < ranked.size(); ++i) {
    const AppPlan& app = ranked[i];
    const std::size_t room = longest_comment - std::min(longest_comment, room_for_last_lines + text.size());
    const std::string start =
        fmt::format("\n<details><summary><b>{}</b>: {}</summary>\n", as_html(app.label), changes_of(*app.plan));
    const std::string part =
        with_detail(start, *app.plan, context, std::max(least_for_one, room / (ranked.size() - i))) + "\n</details>\n";
    part.size() > room ? left_out.push_back(app.label) : void(text += part);
  }
  return left_out.empty() ? text
                          : text + fmt::format("\nThe detail of {} did not fit. `davit diff -c` shows it all.\n",
                                               as_html(some_of(left_out, 10)));
}

std::string errors_markdown(const Diagnostics& errors) {
  return "### davit could not make a plan\n\n" + diagnostics_block(errors, {}, longest_comment - 5'000);
}

}  // namespace davit::render
