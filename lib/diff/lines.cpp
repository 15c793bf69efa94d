#include "diff/lines.hpp"

#include "base/text.hpp"

namespace davit::diff {
namespace {

using Texts = std::vector<std::string>;

// Beyond this many edits, a diff helps nobody, and finding it would take quadratic time and memory.
constexpr std::size_t most_edits = 2000;

// Myers' algorithm. rounds[d][i] is how far into `a` one gets with d edits, of which i are deletions.
using Rounds = std::vector<std::vector<std::size_t>>;

bool ends_in_deletion(const std::vector<std::size_t>& previous, std::size_t deletions) {
  return deletions == previous.size() || (deletions > 0 && previous[deletions - 1] >= previous[deletions]);
}

// The last round ends at the entry that reaches the end of both texts.
std::optional<Rounds> search(const Texts& a, const Texts& b) {
  Rounds rounds;
  for (std::size_t edits = 0; edits <= most_edits; ++edits) {
    rounds.emplace_back();
    for (std::size_t deletions = 0; deletions <= edits; ++deletions) {
      std::size_t x = 0;
      if (edits > 0) {
        const auto& previous = rounds[edits - 1];
        x = ends_in_deletion(previous, deletions) ? previous[deletions - 1] + 1 : previous[deletions];
      }
      std::size_t y = x - deletions + (edits - deletions);
      for (; x < a.size() && y < b.size() && a[x] == b[y]; ++y) ++x;
      rounds.back().push_back(x);
      if (x == a.size() && y == b.size()) return rounds;
    }
  }
  return std::nullopt;
}

std::vector<Line> edit_script(const Texts& a, const Texts& b) {
  std::vector<Line> script;
  const auto rounds = search(a, b);
  if (!rounds) {
    script.reserve(a.size() + b.size());
    for (const std::string& line : a) script.push_back({'-', line});
    for (const std::string& line : b) script.push_back({'+', line});
    return script;
  }
  std::size_t x = a.size();
  std::size_t y = b.size();
  std::size_t deletions = rounds->back().size() - 1;
  for (std::size_t edits = rounds->size() - 1; edits > 0; --edits) {
    const auto& previous = (*rounds)[edits - 1];
    const bool deletes = ends_in_deletion(previous, deletions);
    for (const std::size_t start = deletes ? previous[--deletions] + 1 : previous[deletions]; x > start; --y) {
      script.push_back({' ', a[--x]});
    }
    script.push_back(deletes ? Line{'-', a[--x]} : Line{'+', b[--y]});
  }
  while (x > 0) script.push_back({' ', a[--x]});
  std::ranges::reverse(script);
  return script;
}

}  // namespace

std::vector<Line> line_diff(std::string_view before, std::string_view after, std::size_t context) {
  if (before.ends_with('\n') && after.ends_with('\n')) {
    before.remove_suffix(1);
    after.remove_suffix(1);
  }
  const std::vector<Line> script = edit_script(split(before, '\n'), split(after, '\n'));
  std::vector<bool> near_change(script.size());
  for (std::size_t i = 0; i < script.size(); ++i) {
    if (script[i].mark == ' ') continue;
    for (std::size_t j = i - std::min(i, context); j < std::min(script.size(), i + context + 1); ++j) {
      near_change[j] = true;
    }
  }

  std::vector<Line> lines;
  std::size_t number = 1;
  for (std::size_t i = 0; i < script.size(); ++i) {
    if (near_change[i] && i > 0 && !near_change[i - 1]) lines.push_back({'@', "line " + std::to_string(number)});
    if (near_change[i]) lines.push_back(script[i]);
    if (script[i].mark != '-') ++number;
  }
  return lines;
}

}  // namespace davit::diff
