// Decides which generated values keep what they were: each only on the evidence that docs/sources.md lists.
#pragma once

#include <map>
#include <set>

#include "chart/spans.hpp"
#include "chart/traits.hpp"

namespace davit::chart {

// One value, in all the places that have it.
struct GeneratedValue {
  Span::Kind kind = Span::Kind::token;
  Samples samples;
  std::optional<std::string> earlier;
  std::set<std::string> templates;
  bool is_in_name = false;
  bool is_regenerated = false;
  bool is_unreadable = false;  // An object that has it could not be read.

  std::string result;
  std::string why_renewed;  // Empty if that goes without saying.

  [[nodiscard]] const std::string& fresh() const { return samples.front(); }
};

using GeneratedValues = std::map<Samples, GeneratedValue>;

struct Evidence {
  enum class Inputs : std::uint8_t {
    changed,
    unknown,  // There is nothing to compare them with, and nothing else in the render has been seen to differ.
    same,
  };

  Inputs inputs = Inputs::changed;
  Traits traits;
  std::vector<std::string> passwords;  // What a hash or ciphertext may be made from, the likeliest first.
  Timestamp now;
};

// Fills in the result of each.
GeneratedValues decide_values(GeneratedValues values, const Evidence& evidence);

}  // namespace davit::chart
