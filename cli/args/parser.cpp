#include "args/parser.hpp"

#include <filesystem>
#include <iostream>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "args/help.hpp"
#include "base/containers.hpp"
#include "base/environment.hpp"
#include "base/text.hpp"

namespace davit::cli {
namespace {

bool boolean_of(const Flag& flag, const std::string& text) {
  if (is_among(lower(text), {"true", "t", "1"})) return true;
  if (is_among(lower(text), {"false", "f", "0"})) return false;
  throw Error(long_name(flag) + ": expected true or false, not \"" + text + "\"");
}

std::int64_t number_of(const Flag& flag, const std::string& text) {
  const auto number = parse_integer(text);
  if (!number) throw Error(long_name(flag) + ": expected a number, not \"" + text + "\"");
  return *number;
}

// A comma can also be part of a group's name, an annotation's value, a URL or a file's name.
bool splits_at_commas(const Flag& flag, const std::string& value) {
  if (is_among(flag.value_name, {"GROUP", "LABELS", "SPEC", "NAME=VALUE", "NAME=FILE", "ARGUMENT"}) ||
      (flag.value_name == "SELECTOR" && contains(value, "("))) {
    return false;
  }
  std::error_code ignored;
  return flag.value_name != "PATH" || (!contains(value, "://") && !std::filesystem::exists(value, ignored));
}

Json pairs_of(const Flag& flag, const std::vector<std::string>& items) {
  Json pairs = Json::object();
  for (const std::string& pair : items) {
    const std::vector<std::string> parts = split(pair, '=');
    if (parts.size() != 2 || parts[0].empty())
      throw Error(fmt::format("{}: cannot read \"{}\"", long_name(flag), pair), "Write " + flag.value_name + ".");
    pairs[parts[0]] = parts[1];
  }
  return pairs;
}

// Stores what was given for a flag. Unless it takes a list, the last value wins.
void assign_flag(const Flag& flag, const std::vector<std::string>& values, Diagnostics& remarks) {
  const std::string name = long_name(flag);
  const std::string& last = values.back();
  if (flag.effect == Flag::Effect::none) remarks.push_back({name + " has no effect: " + flag.help});
  if (flag.effect == Flag::Effect::refused && boolean_of(flag, last))
    throw Error(name + " is not supported: " + flag.help);
  if (flag.effect != Flag::Effect::as_said) return;
  if (flag.required && last.empty()) throw Error(name + " is empty");
  if (flag.value_name == "REF" && values.size() > 1) throw Error(name + " can be given only once");
  if (!flag.choices.empty() && !is_among(last, flag.choices))
    throw Error(name + ": there is no \"" + last + "\"", "There are: " + join(flag.choices, ", "));
  std::vector<std::string> items;
  for (const std::string& value : values)
    append(items, splits_at_commas(flag, value) ? split(value, ',') : std::vector{value});
  const std::string& type = flag.value.type();
  if (type == "boolean") return flag.value.set(boolean_of(flag, last), name);
  if (type == "integer") return flag.value.set(number_of(flag, last), name);
  if (type != "string") return flag.value.set(type == "array" ? Json(items) : pairs_of(flag, items), name);
  for (const std::string& each : flag.value_name == "PATH" ? items : std::vector{last}) flag.value.set(each, name);
}

class Parser {
 public:
  Parser(const Command& root, const std::vector<std::string>& words, std::set<std::string>& given, Diagnostics& remarks)
      : given_(given), remarks_(remarks) {
    describe(app_, root, words);
  }

  const Command* parse(const Command& root, const std::vector<std::string>& typed) {
    std::vector<std::string> words;
    for (const std::string& word : typed) append(words, as_cli11_reads_it(word));
    std::ranges::reverse(words);
    std::string failure;
    try {
      app_.parse(words);
    } catch (const CLI::ParseError& error) {
      failure = error.what();
    }

    const Command* command = &root;
    std::string path = root.name;
    for (const CLI::App* app = &app_; !app->get_subcommands().empty();) {
      app = app->get_subcommands().front();
      command = &*std::ranges::find(command->subcommands, app->get_name(), &Command::name);
      path += " " + command->name;
    }
    if (!command->instead.empty()) throw Error("davit has no command " + command->name, command->instead);
    help_ = help_ || help_all_;
    const std::string see_help = "See: " + path + " --help";
    const std::vector<std::string> extra = app_.remaining(/*recurse=*/true);
    if (!help_ && !extra.empty()) throw unexpected(extra.front(), *command, root, see_help);
    if (!help_ && !failure.empty()) throw Error(failure, see_help);
    if (help_ || !command->run) {
      std::cout << help_for(*command, root, path, help_all_);
      return nullptr;
    }
    for (const Command* each : {&root, command}) assign(each->flags, see_help);
    return command;
  }

 private:
  // kubectl and kapp accept -n=shop and -c=false, where CLI11 takes the = for part of a value; and it skips --flag=.
  [[nodiscard]] std::vector<std::string> as_cli11_reads_it(const std::string& word) const {
    const std::size_t equals = word.find('=');
    const bool is_split = word.starts_with("--") ? equals == word.size() - 1 : word.starts_with('-') && equals == 2;
    if (!is_split) return {word};
    const auto boolean = long_names_of_booleans_.find(word.substr(0, equals));
    if (boolean != long_names_of_booleans_.end() && is_among(word.substr(equals), {"=true", "=false"})) {
      return {boolean->second + word.substr(equals)};
    }
    return {word.substr(0, equals), word.substr(equals + 1)};
  }

  void describe(CLI::App& app, const Command& command, const std::vector<std::string>& words) {
    app.set_help_flag();
    app.add_flag("-h,--help", help_);
    app.add_flag("--help-all", help_all_);
    app.allow_extras()->fallthrough()->require_subcommand(0, 1);
    for (const Flag& flag : command.flags) {
      CLI::Option* option = flag.value_name.empty() ? app.add_flag(flag.names) : app.add_option(flag.names);
      options_[&flag] = option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
      if (flag.value_name.empty())
        long_names_of_booleans_[flag.names.substr(0, flag.names.find(','))] = long_name(flag);
      // "-f a.yaml b.yaml", as a shell expands a pattern.
      if (flag.value_name == "PATH") option->expected(1, -1)->allow_extra_args();
    }
    for (const Command& each : command.subcommands) {
      // Describing them all would take longer than some commands do.
      if (std::ranges::none_of(words, [&](const std::string& word) { return each.is_called(word); })) continue;
      CLI::App* subcommand = app.add_subcommand(each.name);
      for (const std::string& alias : each.aliases) subcommand->alias(alias);
      describe(*subcommand, each, words);
    }
  }

  void assign(const Flags& flags, const std::string& see_help) {
    for (const Flag& flag : flags) {
      std::vector<std::string> values = options_.at(&flag)->results();
      if (!values.empty()) given_.insert(long_name(flag));
      if (values.empty() && !flag.variable.empty() && !environment(flag.variable).empty()) {
        values.push_back(environment(flag.variable));
      }
      if (flag.all_values != nullptr) *flag.all_values = values;
      if (!values.empty()) assign_flag(flag, values, remarks_);
      if (values.empty() && flag.required) throw Error(long_name(flag) + " is required", see_help);
    }
  }

  std::set<std::string>& given_;
  Diagnostics& remarks_;
  CLI::App app_;
  std::map<const Flag*, const CLI::Option*> options_;
  std::map<std::string, std::string> long_names_of_booleans_;
  bool help_ = false;
  bool help_all_ = false;
};

}  // namespace

const Command* parse(const Command& root, std::vector<std::string> words, std::set<std::string>& given,
                     Diagnostics& remarks) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string& word = words[i];
    // kapp's --color is a boolean.
    const auto follows = [&](const Command& each) { return each.is_called(words[i + 1]); };
    if (word == "--color" &&
        (i + 1 == words.size() || words[i + 1].starts_with('-') || std::ranges::any_of(root.subcommands, follows))) {
      word += "=true";
    }
    if (word == "--regenerate" && i + 1 < words.size() && !words[i + 1].starts_with('-') &&
        contains(words[i + 1], "/")) {
      word += "=" + words[i + 1];
      words.erase(words.begin() + static_cast<std::ptrdiff_t>(i) + 1);
    }
  }
  if (!words.empty() && words.front() == "help") words.front() = "--help";
  if (words.size() == 1 && is_among(words.front(), {"--version", "-v"})) words = {"version"};
  return Parser(root, words, given, remarks).parse(root, words);
}

}  // namespace davit::cli
