#include "chart/traits.hpp"

#include <memory>
#include <vector>

#include <re2/re2.h>

#include "base/text.hpp"

namespace davit::chart {
namespace {

using std::string_view_literals::operator""sv;

bool sums_values(re2::StringPiece text) {
  static const RE2 sum(R"((?m)^(.*sha\d+sum.*)$)", RE2::Latin1);
  static const RE2 without_values(
      R"((?i)checksum|\b(include|tpl)\b|(rand\w+ \d+|uuidv4)\)? *\| *sha|sum \((rand|uuidv4))", RE2::Latin1);
  for (re2::StringPiece line; RE2::FindAndConsume(&text, sum, &line);) {
    if (!RE2::PartialMatch(line, without_values)) return true;
  }
  return false;
}

// The text without each question about an API that it spells out, whose group goes to `groups`.
std::string without_named_apis(std::string text, std::set<std::string>& groups) {
  static const RE2 question(R"re((?:\.Capabilities\.APIVersions\.Has|\blookup)\s+"([\w.-]+)[\w./-]*")re", RE2::Latin1);
  re2::StringPiece rest = text;
  for (std::string group; RE2::FindAndConsume(&rest, question, &group);) groups.insert(group);
  RE2::GlobalReplace(&text, question, "");
  return text;
}

}  // namespace

void Traits::learn(const std::string& text) {
  const auto form = [](bool Traits::* trait, const char* pattern) {
    return std::pair(trait, std::make_shared<const RE2>(pattern, RE2::Latin1));
  };
  static const std::vector forms{
      form(&Traits::may_vary,
           R"(\b(rand[A-Z]|uuidv4|now\b|ago\b|date\b|htmlDate|gen[A-Z]|htpasswd|bcrypt|encryptAES|shuffle))"),
      form(&Traits::reads_clock, R"(\{\{[^}]*\bnow\b)"),
      form(&Traits::looks_up, R"(\{\{[^}]*\blookup\s)"),
      form(&Traits::encrypts, "encryptAES"),
      form(&Traits::hashes, R"(sha\d+sum)"),
      form(&Traits::hashes_random_text, R"((rand\w+ \d+|uuidv4)\)? *\| *sha\d+sum|sha\d+sum \((rand|uuidv4))"),
      form(&Traits::reads_revision, R"(\bRevision\b|(toYaml|toJson) \$?\.Release\b[^.])"),
      form(&Traits::reads_is_upgrade, R"(\bIs(Upgrade|Install)\b|(toYaml|toJson) \$?\.Release\b[^.])"),
      form(&Traits::reads_capabilities, R"(Capabilities|\{\{[^}]*\blookup\s)"),
      form(&Traits::has_crds_in_subcharts, R"(\bcharts/[^/\s]+/crds/|charts/\S+\.tgz\n(?s:.*)/crds/)")};
  static const RE2 any_api(R"(APIVersions|\.Capabilities([^.]|$)|"Capabilities"|\{\{[^}]*\blookup\s)", RE2::Latin1);
  // An archive within an archive hides what it holds.
  const bool is_hidden = contains(text, ".tgz\0"sv);
  for (const auto& [trait, pattern] : forms) {
    this->*trait =
        this->*trait || RE2::PartialMatch(text, *pattern) ||
        (is_hidden && trait != &Traits::hashes_random_text && trait != &Traits::encrypts && trait != &Traits::looks_up);
  }
  hashes_values = hashes_values || sums_values(text);
  reads_any_api = reads_any_api || is_hidden || RE2::PartialMatch(without_named_apis(text, api_groups), any_api);
}

}  // namespace davit::chart
