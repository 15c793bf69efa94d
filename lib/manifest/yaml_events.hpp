// YAML text as a stream of events. The only user of libyaml, of which kubectl's parser is a port.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace davit::manifest {

struct YamlEvent {
  enum class Kind : std::uint8_t { document, scalar, alias, list, map, end };  // `end` is that of a list or map.

  Kind kind = Kind::document;
  int line = 0;             // From 0.
  std::string_view text;    // Of a scalar.
  std::string_view anchor;  // Its own, or the one that an alias names.
  std::string_view tag;
  bool plain = false;  // A scalar with neither quotes nor a tag.
};

struct YamlSyntaxError {
  std::string problem;
  int line = 0;
  std::string context;  // What was being read, from `context_line` on.
  int context_line = 0;
};

// An event is valid during its call.
std::optional<YamlSyntaxError> parse_yaml(std::string_view text, const std::function<void(const YamlEvent&)>& take);

}  // namespace davit::manifest
