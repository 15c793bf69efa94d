// Making other managers' fields davit's own, so that the next apply removes those that the manifest does not set.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "object/object.hpp"

namespace davit {

enum class FieldTakeover : std::uint8_t {
  nothing,
  hand_edits,    // What kubectl set outside any metadata.
  earlier_tool,  // What kubectl applied or created, except the annotations that are to be spared.
};

// The paths of the hand edits that are neither davit's fields as well, nor the manifest's.
std::vector<std::string> hand_edits(const Object& live, const Object& manifest);

// `live` with its managedFields rewritten.
// The fields of `managers` are claimed too.
Object with_fields_taken_over(const Object& live, FieldTakeover claim, const std::vector<std::string>& managers,
                              const std::vector<std::string>& spared_annotations);

}  // namespace davit
