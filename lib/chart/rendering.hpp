// What a render depended on and what it generated, as a revision stores it. docs/state.md describes the form.
#pragma once

#include "chart/kept_values.hpp"
#include "chart/lookups.hpp"

namespace davit::chart {

struct Rendering {
  std::string inputs;       // A digest of the chart, its values, its flags, and the release's name and namespace.
  std::string environment;  // A digest of what the chart reads of its capabilities and of IsUpgrade.
  std::string helm;
  std::int64_t revision = 1;
  Lookups lookups;
  std::vector<std::string> templates;  // Of each of its documents, which are the last of the revision's.
  std::vector<GeneratedField> generated;
  std::string renew_at;  // When the first of its certificates is near its end. Empty if it has none.
};

Json encode(const Rendering& rendering);
// Nothing for a revision that has none.
std::optional<Rendering> decode_rendering(const Json& stored);

}  // namespace davit::chart
