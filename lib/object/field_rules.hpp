// Rules for single fields of an object: whose value counts, and what a diff shows.
#pragma once

#include "object/field_path.hpp"

namespace davit {

// Holds only when the object exists.
struct Rebase {
  enum class Source : std::uint8_t {
    live,              // If the live object has the field.
    live_if_left_out,  // Of the manifest.
    none,              // The field is not sent.
  };
  FieldPath path;
  Source source = Source::live;
};

struct FieldRules {
  std::vector<Rebase> rebases;      // Applied in order.
  std::vector<FieldPath> masked;    // Maps whose values are never shown.
  std::vector<FieldPath> ignored;   // A difference here is not a change.
  bool respelling_ignored = false;  // Nor is a controller's other spelling of the same quantity or duration.
};

// The body to apply over `live`.
Json rebased(Json body, const Json& live, const std::vector<Rebase>& rebases);

// Differs between rules that would judge a difference differently. Empty if there are none.
std::string digest_of(const std::vector<Rebase>& rebases, const std::vector<FieldPath>& ignored);

// Calls `visit` with each single field that `path` stands for. It may change or erase that field.
void for_each_field(const Json& root, const FieldPath& path, const std::function<void(const FieldPath&)>& visit);

}  // namespace davit
