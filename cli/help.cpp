#include "help.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"

namespace davit::cli {
namespace {

constexpr std::size_t help_column = 32;
constexpr std::size_t line_width = 100;

std::string entry(const std::string& term, const std::string& description) {
  std::vector<std::string> lines{"  " + term};
  if (lines.back().size() >= help_column - 1) lines.emplace_back();
  for (const std::string& word : split(description, ' ')) {
    if (lines.back().size() + word.size() >= line_width) lines.emplace_back();
    lines.back() = fmt::format("{:<{}} {}", lines.back(), help_column - 1, word);
  }
  return join(lines, "\n") + "\n";
}

std::string default_of(const Flag& flag) {
  if (const auto* duration = std::get_if<Duration*>(&flag.target)) return " (" + format_duration(**duration) + ")";
  if (const auto* number = std::get_if<std::size_t*>(&flag.target)) return fmt::format(" ({})", **number);
  return flag.required ? " (required)" : "";
}

std::string section(std::string_view title, const Flags& flags) {
  std::string text;
  for (const Flag& flag : flags) {
    if (!flag.names.starts_with('-')) continue;
    const std::string letter = flag.names[1] == '-' ? "    " : flag.names.substr(0, 2) + ", ";
    text += entry(letter + long_name(flag) + (flag.value_name.empty() ? "" : " " + flag.value_name),
                  flag.help + default_of(flag));
  }
  return text.empty() ? "" : fmt::format("\n{}:\n{}", title, text);
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      diagonal = std::exchange(row[j + 1], std::min({row[j] + 1, row[j + 1] + 1, diagonal + (c == b[j] ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::string long_name(const Flag& flag) {
  const std::vector<std::string> names = split(flag.names, ',');
  return names.size() > 1 && names[0].size() == 2 ? names[1] : names[0];
}

std::string help_for(const Command& command, const Command& root, const std::string& path) {
  std::string usage = path + (command.subcommands.empty() ? "" : " COMMAND");
  for (const Flag& flag : command.flags) usage += flag.names.starts_with('-') ? "" : " " + flag.names;
  std::string text = fmt::format("{}\n\nUsage: {} [FLAGS]\n", command.summary, usage);
  if (!command.subcommands.empty()) text += "\nCommands:\n";
  for (const Command& each : command.subcommands) text += fmt::format("  {:<17}{}\n", each.name, each.summary);
  if (!command.examples.empty()) text += "\nExamples:\n";
  for (const std::string& example : command.examples) text += "  " + example + "\n";
  if (&command != &root) text += section("Flags", command.flags);
  return text + section("Flags of every command", root.flags);
}

Error unexpected(const std::string& word, const Command& command, const Command& root, const std::string& see_help) {
  const bool is_flag = word.size() > 1 && word.starts_with('-');
  const std::string typed = is_flag ? word.substr(0, word.find('=')) : word;
  std::vector<std::string> known;
  std::ranges::transform(command.subcommands, std::back_inserter(known), &Command::name);
  for (const Command* owner : {&command, &root}) {
    for (const Flag& flag : owner->flags) known.push_back(long_name(flag));
  }
  const std::string nearest =
      std::ranges::min(known, {}, [&](const std::string& each) { return edit_distance(typed, each); });
  std::string hint = edit_distance(typed, nearest) <= std::min<std::size_t>(2, typed.size() / 3)
                         ? "Did you mean " + nearest + "?"
                         : see_help;
  if (is_among(word, {"true", "false"})) hint = "A boolean flag takes its value after =, as in --wait=false.";
  const char* what = command.subcommands.empty() ? "unexpected argument" : "unknown command";
  return Error(fmt::format("{} {}", is_flag ? "unknown flag" : what, typed), hint);
}

}  // namespace davit::cli
