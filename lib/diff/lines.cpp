#include "diff/lines.hpp"

#include <dtl/dtl.hpp>

#include "base/text.hpp"

namespace davit::diff {

std::vector<Line> line_diff(std::string_view before, std::string_view after, std::size_t context) {
  if (before.ends_with('\n') && after.ends_with('\n')) {
    before.remove_suffix(1);
    after.remove_suffix(1);
  }
  dtl::Diff<std::string> comparison(split(before, '\n'), split(after, '\n'), /*deleteFirst=*/true);
  comparison.compose();
  const auto edits = comparison.getSes().getSequence();

  std::vector<bool> near_change(edits.size());
  for (std::size_t i = 0; i < edits.size(); ++i) {
    if (edits[i].second.type == dtl::SES_COMMON) continue;
    for (std::size_t j = i - std::min(i, context); j < std::min(edits.size(), i + context + 1); ++j)
      near_change[j] = true;
  }

  std::vector<Line> lines;
  std::size_t number = 1;
  for (std::size_t i = 0; i < edits.size(); ++i) {
    const auto& [text, edit] = edits[i];
    if (near_change[i]) {
      if (i > 0 && !near_change[i - 1]) lines.push_back({'@', "line " + std::to_string(number)});
      const char mark = edit.type == dtl::SES_ADD ? '+' : '-';
      lines.push_back({edit.type == dtl::SES_COMMON ? ' ' : mark, text});
    }
    if (edit.type != dtl::SES_DELETE) ++number;
  }
  return lines;
}

}  // namespace davit::diff
