// Making other managers' fields davit's own, so that the next apply removes those that the manifest does not set.
#pragma once

#include "object/object.hpp"

namespace davit {

struct FieldTakeover {
  enum class FromKubectl : std::uint8_t {
    nothing,
    hand_edits,  // What it set outside any metadata.
    manifests,   // What it applied or created.
  };

  FromKubectl kubectl = FromKubectl::nothing;
  std::vector<std::string> managers;  // All the fields of these, besides.
  Json former;  // A field set: what was davit's before a restore or a reset gave it to others, or to nobody.

  explicit operator bool() const { return kubectl != FromKubectl::nothing || !managers.empty() || !former.empty(); }
};

using FromKubectl = FieldTakeover::FromKubectl;

// By manager, the paths of the fields outside any metadata that are neither davit's as well, nor the manifest's.
std::map<std::string, std::vector<std::string>> added_by_others(const Object& live, const Object& manifest);
// The field set of what others own inside the parts that davit set and the manifest has dropped. After a restore these
// are defaults, such as the scheme of a probe's httpGet, and they keep the dropped part in being.
Json remnants_of_dropped(const Object& live, const Object& manifest);

// The paths of the fields that kubectl added to an object that davit has applied.
std::vector<std::string> hand_edits(const Object& live, const Object& manifest);

// `live` with its managedFields rewritten.
Object with_fields_taken_over(const Object& live, const FieldTakeover& takeover,
                              const std::vector<std::string>& spared_annotations);

}  // namespace davit
