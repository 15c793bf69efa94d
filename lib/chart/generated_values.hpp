// Decides which generated values keep what they were: each only on the evidence that docs/sources.md lists.
#pragma once

#include <map>
#include <set>

#include "chart/spans.hpp"

namespace davit::chart {

// What the text of a chart and its values shows that it may do.
struct Traits {
  bool may_vary = false;  // Two renders may differ.
  bool reads_clock = false;
  bool looks_up = false;
  bool encrypts = false;
  bool hashes = false;
  bool hashes_random_text = false;  // As in `randAlpha 9 | sha256sum`, so a digest may be a mere token.
  bool hashes_values = false;       // Something else is summed too, other than for a checksum.
  bool reads_revision = false;
  bool reads_is_upgrade = false;
  bool reads_capabilities = false;  // A lookup, too, depends on which kinds there are.
  bool has_crds_in_subcharts = false;
};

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
