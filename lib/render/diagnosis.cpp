#include "render/diagnosis.hpp"

#include <limits>
#include <sstream>

#include <fmt/core.h>

#include "base/text.hpp"
#include "render/json.hpp"

namespace davit::render {
namespace {

constexpr std::size_t most_advice = 6;

}  // namespace

void print_advice(std::ostream& out, const diagnosis::Advice& advice, const CommandLine& flags, Style style) {
  const auto print = [&](const std::string& text, const std::vector<CommandLine>& commands) {
    out << "  " << style(one_line(text)) << '\n';
    for (const CommandLine& each : commands)
      out << "    " << style(one_line(shell_line(each, flags)), Colour::cyan) << '\n';
  };
  print(advice.text, advice.commands);
  if (!advice.afterwards.empty()) print("To take that back, once it has done its job:", advice.afterwards);
}

void print_finding(std::ostream& out, const diagnosis::Finding& finding, const CommandLine& flags, Style style) {
  for (const auto& [depth, text] : diagnosis::lines_of(finding.chain))
    out << std::string(2 * depth, ' ') << style(one_line(text), depth == 0 ? Colour::bold : Colour::none) << '\n';
  if (finding.severity == plan::Severity::note) {
    out << "\n  It is too early to call it stuck.\n\n";
    return;
  }
  const std::vector<diagnosis::Advice> all = finding.advice();
  if (!all.empty() && !finding.chain.below.empty()) out << '\n';
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (i + 1 < most_advice || i + 1 == all.size()) print_advice(out, all[i], flags, style);
  }
  if (all.size() > most_advice)
    out << fmt::format("  More advice is left out; -o json has all {} pieces.\n", all.size());
  out << '\n';
}

Json advice_json(const diagnosis::Advice& advice, const CommandLine& flags) {
  const auto line_of = [&](const CommandLine& each) { return shell_line(each, flags); };
  return {{"text", advice.text},
          {"commands", mapped(advice.commands, line_of)},
          {"afterwards", mapped(advice.afterwards, line_of)}};
}

Json finding_json(const diagnosis::Finding& finding, const CommandLine& flags) {
  Json entry = {{"code", name_of(finding.code())},
                {"severity", name_of(finding.severity)},
                {"chain", Json::array()},
                {"causes", Json::array()},
                {"advice", Json::array()}};
  std::ostringstream hint;
  for (const diagnosis::Advice& each : finding.advice()) {
    print_advice(hint, each, flags, {});
    entry["advice"].push_back(advice_json(each, flags));
  }
  entry.update(identity_json(finding.object));
  entry.update(diagnostic_json(
      {.message = finding.chain.text, .hint = std::string(trim(replace_all(hint.str(), "\n  ", "\n")))}));
  for (const auto& [depth, text] : diagnosis::lines_of(finding.chain, std::numeric_limits<std::size_t>::max()))
    entry["chain"].push_back({{"depth", depth}, {"message", text}});
  for (const diagnosis::Link* link : diagnosis::links_in(finding.chain)) {
    if (!link->cause) continue;
    const ObjectId& id = link->cause->resource.id();
    Json& cause = entry["causes"].emplace_back(identity_json(id.name.empty() ? finding.object : id));
    cause.update({{"code", name_of(link->cause->code)},
                  {"certain", link->cause->certainty == diagnosis::Certainty::certain},
                  {"message", link->text}});
  }
  return entry;
}

}  // namespace davit::render
