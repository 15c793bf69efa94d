#include "render/markdown.hpp"

#include <sstream>

#include <fmt/core.h>

#include "base/text.hpp"
#include "render/step_details.hpp"

namespace davit::render {
namespace {

// For a heading, a table's cell or a summary.
std::string as_html(std::string_view text) {
  std::string escaped;
  for (const char c : cut_to(printable(one_line(text)), 400)) {
    if (contains("&<>\"`*_[]|\\~@#$!", {&c, 1})) {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else {
      escaped += c;
    }
  }
  return escaped;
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

int weight_of(const plan::Step& step) {
  if (step.deletes() || step.action() == plan::Action::replace) return 0;
  if (step.action() == plan::Action::orphan) return 1;
  return step.action() == plan::Action::create ? 3 : 2;
}

std::string table_of(const plan::Plan& plan, const std::vector<graph::Node>& nodes, std::size_t room) {
  constexpr std::size_t most_harmless_rows = 50;
  const std::string ns = plan.options.implied_ns();
  std::string table = "| Action | Object | Note |\n|---|---|---|\n";
  std::map<plan::Action, std::size_t> left_out;
  std::size_t harmless = 0;
  for (const graph::Node node : nodes) {
    const plan::Step& step = plan.steps[node];
    if (table.size() > room || (weight_of(step) > 1 && ++harmless > most_harmless_rows)) {
      ++left_out[step.action()];
      continue;
    }
    table += fmt::format("| {0}{1}{0} | <code>{2}</code> | {3} |\n", weight_of(step) == 0 ? "**" : "",
                         plan::name_of(step.action()), as_html(step.id().str(ns)), as_html(note_of(plan, node, ns)));
  }
  for (const auto& [action, count] : left_out) {
    table += fmt::format("| {} | and {} more | |\n", plan::name_of(action), count);
  }
  return table;
}

// Empty if the step has nothing to show.
std::string folded_diff(const plan::Plan& plan, const plan::Step& step, std::size_t context) {
  constexpr std::size_t room = 8'000;
  std::vector<std::string> lines;
  for (const auto& [mark, text, colour] : details_of(step, true, context)) {
    const char of_line = colour == Colour::green ? '+' : '!';
    lines.push_back(mark == 0 ? fmt::format("{} {}", of_line, text) : fmt::format("{}   {}", mark, text));
  }
  if (lines.empty()) return "";
  return fmt::format("\n<details><summary>{} <code>{}</code></summary>\n\n{}\n</details>\n",
                     plan::name_of(step.action()), as_html(step.id().str(plan.options.implied_ns())),
                     fenced(lines, "diff", room));
}

}  // namespace

std::string plan_markdown(const plan::Plan& plan, const std::string& title, std::size_t context) {
  std::vector<graph::Node> nodes = steps_to_show(plan);
  std::ranges::stable_sort(nodes, {}, [&](graph::Node node) { return weight_of(plan.steps[node]); });
  std::string text =
      fmt::format("### {}\n\n**{}{}.**\n", as_html(title), plan.writes() ? "" : "No changes: ", plan::summary(plan));
  if (!nodes.empty()) text += "\n" + table_of(plan, nodes, longest_comment / 2);
  const std::vector<std::string> remarks = plan.findings.notes();
  if (!remarks.empty()) text += "\n" + fenced(remarks, "text", 3'000);
  const Diagnostics warnings = plan.findings.of(plan::Severity::warning);
  if (!warnings.empty()) text += "\n" + diagnostics_block({}, warnings, 8'000);
  constexpr std::size_t room_for_last_line = 200;
  std::size_t left_out = 0;
  for (const graph::Node node : nodes) {
    const std::string diff = folded_diff(plan, plan.steps[node], context);
    if (diff.empty()) continue;
    if (left_out > 0 || text.size() + diff.size() + room_for_last_line > longest_comment) {
      ++left_out;
    } else {
      text += diff;
    }
  }
  if (left_out > 0) {
    text += fmt::format("\nThe changes of {} more did not fit. `davit diff` shows them all.\n", left_out);
  }
  return text;
}

std::string errors_markdown(const Diagnostics& errors) {
  return "### davit could not make a plan\n\n" + diagnostics_block(errors, {}, longest_comment - 5'000);
}

}  // namespace davit::render
