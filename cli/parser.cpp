#include "parser.hpp"

#include <algorithm>
#include <iostream>

#include <CLI/CLI.hpp>

#include "base/text.hpp"
#include "help.hpp"

namespace davit::cli {
namespace {

bool boolean_of(const Flag& flag, const std::string& text) {
  if (is_among(lower(text), {"true", "t", "1"})) return true;
  if (is_among(lower(text), {"false", "f", "0"})) return false;
  throw Error(long_name(flag) + ": expected true or false, not \"" + text + "\"");
}

// Stores what was given for a flag. Unless it takes a list, the last value wins.
struct Assignment {
  const Flag& flag;
  const std::vector<std::string>& values;

  void operator()(bool* target) const { *target = boolean_of(flag, values.back()); }
  void operator()(std::optional<bool>* target) const { *target = boolean_of(flag, values.back()); }
  void operator()(std::vector<std::string>* target) const { *target = values; }
  void operator()(std::string* target) const {
    if (flag.required && values.back().empty()) throw Error(long_name(flag) + " is empty");
    *target = values.back();
  }
  void operator()(Duration* target) const {
    const auto duration = parse_duration(values.back());
    if (!duration) {
      throw Error(long_name(flag) + ": \"" + values.back() + "\" is not a duration", "Write it like 30s, 5m or 1h30m.");
    }
    *target = *duration;
  }
  void operator()(std::size_t* target) const {
    const long long number = parse_integer(values.back()).value_or(0);
    if (number < 1) throw Error(long_name(flag) + ": expected a number of 1 or more, not \"" + values.back() + "\"");
    *target = static_cast<std::size_t>(number);
  }
};

class Parser {
 public:
  explicit Parser(const Command& root) { describe(app_, root); }

  const Command* parse(const Command& root, std::vector<std::string> words) {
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
    const std::string see_help = "See: " + path + " --help";
    const std::vector<std::string> extra = app_.remaining(/*recurse=*/true);
    if (!help_ && !extra.empty()) throw unexpected(extra.front(), *command, root, see_help);
    if (!help_ && !failure.empty()) throw Error(failure, see_help);
    if (help_ || !command->run) {
      std::cout << help_for(*command, root, path);
      return nullptr;
    }
    for (const Command* each : {&root, command}) assign(each->flags, see_help);
    return command;
  }

 private:
  void describe(CLI::App& app, const Command& command) {
    app.set_help_flag();
    app.add_flag("-h,--help", help_);
    app.allow_extras()->fallthrough()->require_subcommand(0, 1);
    for (const Flag& flag : command.flags) {
      CLI::Option* option = flag.value_name.empty() ? app.add_flag(flag.names) : app.add_option(flag.names);
      options_[&flag] = option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
      // "-f a.yaml b.yaml", as a shell expands a pattern.
      if (flag.value_name == "PATH") option->expected(1, -1)->allow_extra_args();
    }
    for (const Command& each : command.subcommands) {
      CLI::App* subcommand = app.add_subcommand(each.name);
      for (const std::string& alias : each.aliases) subcommand->alias(alias);
      describe(*subcommand, each);
    }
  }

  void assign(const Flags& flags, const std::string& see_help) {
    for (const Flag& flag : flags) {
      const std::vector<std::string>& values = options_.at(&flag)->results();
      if (!values.empty()) std::visit(Assignment{flag, values}, flag.target);
      if (values.empty() && flag.required) throw Error(long_name(flag) + " is required", see_help);
    }
  }

  CLI::App app_;
  std::map<const Flag*, const CLI::Option*> options_;
  bool help_ = false;
};

}  // namespace

const Command* parse(const Command& root, std::vector<std::string> words) {
  std::vector<std::string> spelled;
  for (std::string& word : words) {
    // kubectl and kapp accept -n=shop, where CLI11 would read the value as "=shop"; and it skips an empty --flag=.
    const bool short_with_equals = word.size() > 2 && word[0] == '-' && word[1] != '-' && word[2] == '=';
    const bool empty_value = word.starts_with("--") && word.find('=') == word.size() - 1;
    if (short_with_equals || empty_value) spelled.push_back(word.substr(0, word.find('=')));
    spelled.push_back(short_with_equals || empty_value ? word.substr(word.find('=') + 1) : word);
  }
  if (!spelled.empty() && spelled.front() == "help") spelled.front() = "--help";
  if (spelled.size() == 1 && is_among(spelled.front(), {"--version", "-v"})) spelled = {"version"};
  return Parser(root).parse(root, std::move(spelled));
}

}  // namespace davit::cli
