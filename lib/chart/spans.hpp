// The stretches of a text that a chart makes anew in every render, and where an earlier version of the text has them.
#pragma once

#include <optional>
#include <vector>

#include "base/time.hpp"

namespace davit::chart {

// What several renders of the same inputs gave in one place. The first is from the render that is deployed.
using Samples = std::vector<std::string>;

struct Span {
  enum class Kind : std::uint8_t {
    token,
    pem,  // A certificate or a key.
    bcrypt,
    time,
    base64,   // Of a text, which has `parts`.
    unknown,  // The samples have no shape in common.
  };

  Kind kind = Kind::token;
  std::size_t begin = 0;  // In the first sample.
  Samples samples;
  std::vector<Span> parts;

  [[nodiscard]] std::size_t end() const { return begin + samples.front().size(); }
};

// In their order. With `now`, a time that is near it is a span even if all samples agree on it.
std::vector<Span> spans_in(const Samples& samples, std::optional<Timestamp> now);

// For each span of `text`, what `earlier` has in its place, if that has the span's shape.
std::vector<std::optional<std::string>> earlier_spans(const std::string& text, const std::vector<Span>& spans,
                                                      const std::string& earlier);

bool is_hex(std::string_view text);

}  // namespace davit::chart
