// A line diff, for values such as a configuration file in a ConfigMap.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace davit::diff {

struct Line {
  char mark = ' ';  // '+', '-', ' ' for context, or '@' where a hunk starts.
  std::string text;

  bool operator==(const Line&) const = default;
};

std::vector<Line> line_diff(std::string_view before, std::string_view after, std::size_t context = 2);

}  // namespace davit::diff
