#include "diagnosis/chain.hpp"

#include <array>

#include <fmt/core.h>

#include "base/text.hpp"

namespace davit::diagnosis {
namespace {

void add_lines(const Link& link, std::size_t depth, std::size_t most, std::vector<Line>& lines) {
  if (!link.text.empty()) lines.push_back({depth, link.text});
  std::size_t objects = 0;
  for (const Link& each : link.below) {
    if (!each.object || ++objects <= most) add_lines(each, depth + 1, most, lines);
  }
  if (objects > most) lines.push_back({depth + 1, fmt::format("waits for {} more", objects - most)});
}

}  // namespace

std::string_view name_of(Code code) {
  constexpr std::array names{"stuck",          "account-gone",    "binding-gone",   "role-gone",
                             "no-controller",  "no-backend",      "claim-in-use",   "blocking-dependents",
                             "iam-link",       "dead-lock",       "unfinished-run", "unfinished-fix",
                             "missing-record", "missing-revision"};
  return names.at(static_cast<std::size_t>(code));
}

CommandLine kubectl(const std::string& ns, CommandLine arguments) {
  CommandLine command{"kubectl"};
  if (!ns.empty()) append(command, {"-n", ns});
  append(command, std::move(arguments));
  return command;
}

std::string argument_for(const ObjectId& id) {
  return fmt::format("{}{}{}/{}", lower(id.kind), id.group.empty() ? "" : ".", id.group, id.name);
}

CommandLine doctor_command(const ObjectId& id, CommandLine flags) {
  CommandLine command{"davit", "doctor", argument_for(id)};
  if (!id.ns.empty()) append(command, {"-n", id.ns});
  append(command, std::move(flags));
  return command;
}

std::vector<const Link*> links_in(const Link& top) {
  std::vector<const Link*> all{&top};
  for (const Link& each : top.below) append(all, links_in(each));
  return all;
}

void for_each_link(Link& top, const std::function<void(Link&)>& visit) {
  visit(top);
  for (Link& each : top.below) for_each_link(each, visit);
}

std::vector<Line> lines_of(const Link& top, std::size_t most_side_by_side) {
  std::vector<Line> lines;
  add_lines(top, 0, most_side_by_side, lines);
  return lines;
}

std::string text_below(const Link& top) {
  std::vector<std::string> texts;
  for (const auto& [depth, text] : lines_of(top)) {
    if (depth > 0) texts.push_back(std::string(2 * (depth - 1), ' ') + replace_all(text, "\n", " "));
  }
  return join(texts, "\n");
}

Code Finding::code() const {
  const Cause* surest = nullptr;
  for (const Link* each : links_in(chain)) {
    if (each->cause && (surest == nullptr || each->cause->certainty > surest->certainty)) surest = &*each->cause;
  }
  return surest == nullptr ? Code::stuck : surest->code;
}

std::vector<Advice> Finding::advice() const {
  std::vector<Advice> all;
  std::set<std::pair<std::string, std::vector<CommandLine>>> seen;
  for (const Link* link : links_in(chain)) {
    for (const Advice& each : link->advice) {
      if (seen.emplace(each.text, each.commands).second) all.push_back(each);
    }
  }
  return all;
}

Diagnostic stuck_diagnostic(const Finding& finding) {
  return {.message = finding.chain.text,
          .hint = fmt::format("{}\nFor a way out: {}", text_below(finding.chain),
                              shell_line(doctor_command(finding.object)))};
}

}  // namespace davit::diagnosis
