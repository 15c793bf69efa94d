#include "render/text.hpp"

#include <array>
#include <ostream>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/time.hpp"

namespace davit::render {
namespace {

void print_diagnostic(std::ostream& out, const std::string& label, const Diagnostic& diagnostic, Style style) {
  const std::string where = diagnostic.where.str();
  std::string text = label + " " + style((where.empty() ? "" : where + ": ") + diagnostic.message);
  if (!diagnostic.hint.empty()) text += "\n" + style(diagnostic.hint);
  out << replace_all(text, "\n", "\n  ") + "\n" + style(diagnostic.attachment);
}

}  // namespace

std::string Style::operator()(std::string_view text, Colour wanted) const {
  constexpr std::array codes{0, 31, 32, 33, 36, 2, 1};
  if (!colour || wanted == Colour::none || text.empty()) return printable(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(wanted)), printable(text));
}

std::string one_line(std::string_view text) { return replace_all(std::string(text), "\n", " "); }

std::vector<std::string> broken_to(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  while (text.size() > width) {
    std::size_t end = text.rfind(' ', width);
    if (end == std::string_view::npos || end == 0) end = width;
    while (end > 1 && utf8_length(text.substr(end)) == 0) --end;
    lines.emplace_back(text.substr(0, end));
    text = trim(text.substr(end));
  }
  if (!text.empty()) lines.emplace_back(text);
  return lines;
}

std::string with_entities(std::string_view text, std::string_view special, std::string_view opening) {
  std::string escaped;
  for (const char c : text)
    escaped += contains(special, {&c, 1}) ? fmt::format("{}{};", opening, static_cast<int>(c)) : std::string(1, c);
  return escaped;
}

void print_table(std::ostream& out, const std::vector<std::vector<std::string>>& rows) {
  const auto shown = [](const std::string& cell) { return cell.empty() ? "-" : printable(one_line(cell)); };
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], shown(row[i]).size());
  }
  for (const auto& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) out << fmt::format("{:<{}}  ", shown(row[i]), widths[i]);
    out << shown(row.back()) << '\n';
  }
}

std::vector<std::string> tree_branches(const std::vector<std::size_t>& depths) {
  // A long chain would otherwise run off the page.
  constexpr std::size_t deepest = 40;
  std::vector<std::string> branches(depths.size());
  std::vector<bool> continues;  // For each depth, whether a sibling follows.
  for (std::size_t row = depths.size(); row-- > 0;) {
    const std::size_t depth = std::min(depths[row], deepest);
    continues.resize(depth + 1);
    for (std::size_t level = 1; level < depth; ++level) branches[row] += continues[level] ? "|  " : "   ";
    if (depth > 0) branches[row] += continues[depth] ? "|- " : "`- ";
    continues[depth] = true;
  }
  return branches;
}

void print_error(std::ostream& out, const Diagnostic& diagnostic, Style style) {
  print_diagnostic(out, style("error:", Colour::red), diagnostic, style);
}

void print_warning(std::ostream& out, const Diagnostic& diagnostic, Style style) {
  print_diagnostic(out, style("warning:", Colour::yellow), diagnostic, style);
}

std::string age_of(std::string_view timestamp) {
  const auto then = parse_timestamp(timestamp);
  return then ? format_duration(time_now() - *then) : "";
}

}  // namespace davit::render
