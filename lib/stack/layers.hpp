// An app's keys come in layers: the stack's defaults, its target, its own entry, and an override. This checks each, and
// makes one entry of them.
#pragma once

#include "stack/document.hpp"
#include "stack/stack.hpp"

namespace davit::stack {

constexpr const char* label_form = "Use up to 63 lower-case letters, digits and dashes.";

struct Layer {
  const Document* document = nullptr;
  std::string field;  // Such as "apps[2]".
  Json keys;

  // The layer under its `overrides`, whose keys may be null.
  [[nodiscard]] Layer override_for(const std::string& target) const;
  void report(const std::string& key, const std::string& message, const std::string& hint = "") const;
};

void check_layer(const Layer& layer);

// Maps are merged key by key, values and patches are appended, and all else is replaced. So is a source by another.
Json merged_keys(const std::vector<Layer>& layers);

// `own` is the layer to which a missing source is reported.
void check_source(const Json& keys, const Layer& own, const std::string& target);

// Without its target and its place.
Entry entry_of(const std::vector<Layer>& layers);

// For an app whose source is not in the stack file.
Layer without_source(Layer layer);

}  // namespace davit::stack
