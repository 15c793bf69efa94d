#include "args/manual.hpp"

#include <set>

#include <fmt/core.h>

#include "args/help.hpp"
#include "base/text.hpp"
#include "base/version.hpp"

namespace davit::cli {
namespace {

using CommandVisitor = std::function<void(const Command&, const std::string& path)>;

void for_each_command(const Command& parent, const std::string& path, const CommandVisitor& visit) {
  for (const Command& command : parent.subcommands) {
    if (command.run) visit(command, path + " " + command.name);
    for_each_command(command, path + " " + command.name, visit);
  }
}

// Each flag is described once: under the first command that has it or, if it is rare, at the end.
class FlagSorter {
 public:
  // The flags to describe under the command, and the names of those that an earlier command has described.
  std::pair<Flags, std::vector<std::string>> sort(const Command& command) {
    Flags here;
    std::vector<std::string> above;
    for (const Flag& flag : command.flags) {
      if (flag.rare) rare_.push_back(flag);
      if (!flag.rare)
        seen_.insert(flag.names + flag.help).second ? here.push_back(flag) : above.push_back(long_name(flag));
    }
    return {here, above};
  }

  // After all the commands: the rare flags to describe, and a text about the others.
  std::pair<Flags, std::string> sort_rare() {
    Flags described;
    std::vector<std::string> idle;
    for (const Flag& flag : rare_) {
      if (flag.names.starts_with("--delete-") || !seen_.insert(flag.names + flag.help).second) continue;
      flag.effect == Flag::Effect::none ? add_once(idle, long_name(flag)) : described.push_back(flag);
    }
    return {
        described,
        "Most are kapp's. A command's --help-all lists those that it takes. For its deletes, app-group deploy has each "
        "flag for waiting again, as in --delete-wait. These say so where they have no effect: " +
            join(idle, ", ") + "."};
  }

 private:
  std::set<std::string> seen_;
  Flags rare_;
};

std::string markdown_flags(const Flags& flags, const std::vector<std::string>& above) {
  std::string text;
  for (const Flag& flag : flags) {
    text += fmt::format("| `{}` | {} |\n", spelling_of(flag),
                        replace_all(replace_all(meaning_of(flag), "|", "\\|"), "*", "\\*"));
  }
  if (!text.empty()) text.insert(0, "\n| Flag | Meaning |\n|---|---|\n");
  return above.empty() ? text : fmt::format("{}\nAs above: `{}`.\n", text, join(above, "`, `"));
}

std::string roff(const std::string& text) {
  return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

std::string roff_flags(const Flags& flags, const std::vector<std::string>& above) {
  std::string text;
  for (const Flag& flag : flags) {
    text += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(spelling_of(flag)), roff(meaning_of(flag)));
  }
  return above.empty() ? text : fmt::format("{}.PP\n{}\n", text, roff("As above: " + join(above, ", ") + "."));
}

std::string summary_with_aliases(const Command& command) {
  return command.summary + (command.aliases.empty() ? "." : ". Also called: " + join(command.aliases, ", ") + ".");
}

}  // namespace

std::string markdown_manual(const Command& root) {
  FlagSorter flags;
  std::string text =
      "# Commands\n\n`davit __manual markdown` writes this page. A boolean flag takes `=false`. A list may be "
      "repeated, or joined by commas.\n\n## Every command\n" +
      std::apply(markdown_flags, flags.sort(root));
  for_each_command(root, root.name, [&](const Command& command, const std::string& path) {
    text += fmt::format("\n## {}\n\n{}\n\n```sh\n{}\n```\n{}", path, summary_with_aliases(command),
                        join(command.examples, "\n"), std::apply(markdown_flags, flags.sort(command)));
  });
  const auto [rare, about_rare] = flags.sort_rare();
  return fmt::format("{}\n## Rare flags\n\n{}\n{}", text, about_rare, markdown_flags(rare, {}));
}

std::string man_page(const Command& root) {
  FlagSorter flags;
  std::string text = fmt::format(
      ".TH DAVIT 1 \"\" \"davit {}\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\ndavit \\- {}\n.SH SYNOPSIS\n{}\n.SH "
      "FLAGS OF EVERY COMMAND\n{}.SH COMMANDS\n",
      version(), root.summary, usage_of(root, root.name), std::apply(roff_flags, flags.sort(root)));
  for_each_command(root, root.name, [&](const Command& command, const std::string& path) {
    text += fmt::format(".SS {}\n{}\n.PP\n.EX\n", roff(usage_of(command, path)), roff(summary_with_aliases(command)));
    for (const std::string& example : command.examples) text += roff(example) + "\n";
    text += ".EE\n" + std::apply(roff_flags, flags.sort(command));
  });
  const auto [rare, about_rare] = flags.sort_rare();
  return text + ".SH RARE FLAGS\n" + roff(about_rare) + "\n" + roff_flags(rare, {}) +
         ".SH EXIT STATUS\n0 for success, and 1 for any error. 2 for no changes and 3 for changes, where a flag asks "
         "for that. 130 and 143 after SIGINT and SIGTERM.\n";
}

}  // namespace davit::cli
