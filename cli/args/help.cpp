#include "args/help.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "object/id.hpp"

namespace davit::cli {
namespace {

constexpr std::size_t help_column = 30;
constexpr std::size_t line_width = 80;

// What Helm, helmfile and kubectl call them.
constexpr std::pair<std::string_view, std::string_view> words_of_other_tools[] = {{"apply", "deploy"},
                                                                                  {"install", "deploy"},
                                                                                  {"upgrade", "deploy"},
                                                                                  {"uninstall", "delete"},
                                                                                  {"status", "inspect"},
                                                                                  {"--atomic", "--rollback-on-failure"},
                                                                                  {"--dry-run", "--diff-run"},
                                                                                  {"--timeout", "--wait-timeout"},
                                                                                  {"--filename", "--file"},
                                                                                  {"--kube-context", "--context"},
                                                                                  {"--version", "--chart-version"},
                                                                                  {"template", "render"},
                                                                                  {"sync", "deploy"},
                                                                                  {"destroy", "delete"},
                                                                                  {"-e", "--target"},
                                                                                  {"--environment", "--target"},
                                                                                  {"--include-needs", "--with-needs"}};

std::string help_entry(const std::string& term, const std::string& description, std::size_t column = help_column) {
  std::vector<std::string> lines{"  " + term};
  if (lines.back().size() >= column - 1) lines.emplace_back();
  for (const std::string& word : split(description, ' ')) {
    if (lines.back().size() + word.size() >= line_width) lines.emplace_back();
    lines.back() = fmt::format("{:<{}} {}", lines.back(), column - 1, word);
  }
  return join(lines, "\n") + "\n";
}

std::string default_of(const Flag& flag) {
  const Json value = flag.value.get ? flag.value.get() : Json();
  if (value.is_number() || value == true || has(flag.value.schema, "format"))
    return fmt::format(" ({})", value.is_string() ? text_of(value) : to_json(value));
  return flag.required ? " (required)" : "";
}

std::string help_section(std::string_view title, const Flags& flags, bool all) {
  std::string text;
  for (const bool rarely : {false, true}) {
    for (const Flag& flag : flags) {
      if (!flag.names.starts_with('-') || flag.rare != rarely || (rarely && !all)) continue;
      text += help_entry((flag.names[1] == '-' ? "    " : "") + spelling_of(flag),
                         all ? meaning_of(flag) : flag.help + default_of(flag));
    }
  }
  return text.empty() ? "" : fmt::format("\n{}:\n{}", title, text);
}

}  // namespace

std::string spelling_of(const Flag& flag) {
  if (!flag.names.starts_with('-')) return flag.names;
  return (flag.names[1] == '-' ? "" : flag.names.substr(0, 2) + ", ") + long_name(flag) +
         (flag.value_name.empty() ? "" : " " + flag.value_name);
}

std::string meaning_of(const Flag& flag) {
  if (flag.effect == Flag::Effect::none) return "No effect: " + flag.help;
  if (flag.effect == Flag::Effect::refused) return "Refused: " + flag.help;
  std::vector<std::string> others = split(flag.names, ',');
  std::erase_if(others, [&](const std::string& name) { return name.size() == 2 || name == long_name(flag); });
  if (!flag.variable.empty()) others.push_back("$" + flag.variable);
  return flag.help + default_of(flag) + (others.empty() ? "" : ". Also " + join(others, ", "));
}

std::string usage_of(const Command& command, const std::string& path) {
  std::string usage = path + (command.subcommands.empty() ? "" : " COMMAND");
  for (const Flag& flag : command.flags) usage += flag.names.starts_with('-') ? "" : " " + flag.names;
  return usage + " [FLAGS]";
}

std::string help_for(const Command& command, const Command& root, const std::string& path, bool all) {
  std::string text = fmt::format("{}\n\nUsage: {}\n", command.summary, usage_of(command, path));
  if (all && !command.aliases.empty()) text += "Also called: " + join(command.aliases, ", ") + "\n";
  if (!command.subcommands.empty()) text += "\nCommands:\n";
  for (const Command& each : command.subcommands) {
    if (each.instead.empty() && (all || !each.rare)) text += help_entry(each.name, each.summary, 20);
  }
  if (!command.examples.empty()) text += "\nExamples:\n";
  for (const std::string& example : command.examples) text += "  " + example + "\n";
  if (&command != &root) text += help_section("Flags", command.flags, all);
  return text + help_section("Flags of every command", root.flags, all) +
         (all ? "" : "\n--help-all adds what is rarely needed, and kapp's spellings.\n");
}

Error unexpected(const std::string& word, const Command& command, const Command& root, const std::string& see_help) {
  const bool is_flag = word.size() > 1 && word.starts_with('-');
  const std::string typed = is_flag ? word.substr(0, word.find('=')) : word;
  std::vector<std::string> known;
  std::ranges::transform(command.subcommands, std::back_inserter(known), &Command::name);
  for (const Command* owner : {&command, &root}) {
    std::ranges::transform(owner->flags, std::back_inserter(known), long_name);
  }
  std::string meant = typed.size() > 2 ? nearest(typed, known) : "";
  for (const auto& [theirs, ours] : words_of_other_tools)
    if (typed == theirs && is_among(ours, known)) meant = ours;
  if (!is_flag && is_among("--app", known) && is_dns_label(word)) meant = "-a " + word;
  std::string hint = meant.empty() ? see_help : "Did you mean " + meant + "?";
  if (is_among(word, {"true", "false"})) hint = "A boolean flag takes its value after =, as in --wait=false.";
  const char* what = command.subcommands.empty() ? "unexpected argument" : "unknown command";
  return Error(fmt::format("{} {}", is_flag ? "unknown flag" : what, typed), hint);
}

}  // namespace davit::cli
