#include "args/manual.hpp"

#include <map>
#include <set>

#include <fmt/core.h>

#include "args/help.hpp"
#include "base/containers.hpp"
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

// Flags that many commands take together, and that have a section of their own.
constexpr std::pair<const char*, const char*> shared_flags[] = {
    {"apps", "--app --app-namespace"},
    {"sources", "--file --kustomize --chart --repo --chart-version --values --set"},
    {"placement", "--into-ns --map-ns"},
    {"stacks", "--stack --target --var --var-file"}};

struct SortedFlags {
  Flags described;
  std::vector<std::string> sections;  // Of shared_flags.
  std::vector<std::string> above;     // The names of those that an earlier command has described.
};

// Each flag is described once: in a section, under the first command that has it or, if it is rare, at the end.
class FlagSorter {
 public:
  SortedFlags sort(const Command& command) {
    SortedFlags sorted;
    std::ranges::copy_if(command.flags, std::back_inserter(rare_), &Flag::rare);
    Flags left = filtered(command.flags, std::not_fn(&Flag::rare));
    for (const auto& [section, list] : shared_flags) {
      const std::vector<std::string> names = split(list, ' ');
      const auto is_of_it = [&](const Flag& each) { return is_among(long_name(each), names); };
      Flags own = filtered(left, is_of_it);
      if (own.size() < names.size()) continue;
      sections.try_emplace(sorted.sections.emplace_back(section), std::move(own));
      std::erase_if(left, is_of_it);
    }
    for (const Flag& flag : left)
      seen_.insert(flag.names + flag.help).second ? sorted.described.push_back(flag)
                                                  : sorted.above.push_back(long_name(flag));
    return sorted;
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

  std::map<std::string, Flags> sections;  // Those of shared_flags, as the first command that has each describes it.

 private:
  std::set<std::string> seen_;
  Flags rare_;
};

// Empty if the command has no flags but those that are described under it.
std::string other_flags(const SortedFlags& flags, const std::function<std::string(const std::string&)>& of_section,
                        const std::function<std::string(const std::string&)>& of_flag) {
  const std::string sections = join(mapped(flags.sections, of_section), ", ");
  const std::string above = join(mapped(flags.above, of_flag), ", ");
  return join_filled(
      {sections.empty() ? "" : "Flags for " + sections + ".", above.empty() ? "" : "As above: " + above + "."}, " ");
}

std::string markdown_flags(const SortedFlags& flags) {
  std::string text;
  for (const Flag& flag : flags.described) {
    text += fmt::format("| `{}` | {} |\n", spelling_of(flag),
                        replace_all(replace_all(meaning_of(flag), "|", "\\|"), "*", "\\*"));
  }
  if (!text.empty()) text.insert(0, "\n| Flag | Meaning |\n|---|---|\n");
  const std::string others = other_flags(
      flags, [](const std::string& each) { return fmt::format("[{0}](#flags-for-{0})", each); },
      [](const std::string& each) { return "`" + each + "`"; });
  return others.empty() ? text : fmt::format("{}\n{}\n", text, others);
}

std::string roff(const std::string& text) {
  return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

std::string roff_flags(const SortedFlags& flags) {
  std::string text;
  for (const Flag& flag : flags.described) {
    text += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(spelling_of(flag)), roff(meaning_of(flag)));
  }
  const std::string others = other_flags(flags, std::identity(), std::identity());
  return others.empty() ? text : fmt::format("{}.PP\n{}\n", text, roff(others));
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
      markdown_flags(flags.sort(root));
  for_each_command(root, root.name, [&](const Command& command, const std::string& path) {
    text += fmt::format("\n## {}\n\n{}\n\n```sh\n{}\n```\n{}", path, summary_with_aliases(command),
                        join(command.examples, "\n"), markdown_flags(flags.sort(command)));
  });
  for (const auto& [section, own] : flags.sections)
    text += fmt::format("\n## Flags for {}\n{}", section, markdown_flags({own}));
  const auto [rare, about_rare] = flags.sort_rare();
  return fmt::format("{}\n## Rare flags\n\n{}\n{}", text, about_rare, markdown_flags({rare}));
}

std::string man_page(const Command& root) {
  FlagSorter flags;
  std::string text = fmt::format(
      ".TH DAVIT 1 \"\" \"davit {}\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\ndavit \\- {}\n.SH SYNOPSIS\n{}\n.SH "
      "FLAGS OF EVERY COMMAND\n{}.SH COMMANDS\n",
      version(), root.summary, usage_of(root, root.name), roff_flags(flags.sort(root)));
  for_each_command(root, root.name, [&](const Command& command, const std::string& path) {
    text += fmt::format(".SS {}\n{}\n.PP\n.EX\n", roff(usage_of(command, path)), roff(summary_with_aliases(command)));
    for (const std::string& example : command.examples) text += roff(example) + "\n";
    text += ".EE\n" + roff_flags(flags.sort(command));
  });
  text += ".SH SHARED FLAGS\n";
  for (const auto& [section, own] : flags.sections)
    text += fmt::format(".SS Flags for {}\n{}", section, roff_flags({own}));
  const auto [rare, about_rare] = flags.sort_rare();
  return text + ".SH RARE FLAGS\n" + roff(about_rare) + "\n" + roff_flags({rare}) +
         ".SH EXIT STATUS\n0 for success, and 1 for any error. 2 for no changes and 3 for changes, where a flag asks "
         "for that. 130 and 143 after SIGINT and SIGTERM.\n";
}

}  // namespace davit::cli
