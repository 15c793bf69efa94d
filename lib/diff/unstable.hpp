// The fields that differ between two renders of the same chart, and where another version of an object has them.
#pragma once

#include "object/field_path.hpp"
#include "object/object.hpp"

namespace davit::diff {

struct UnstableField {
  std::size_t document = 0;  // In the first render, as `path` is.
  FieldPath path;
  std::string name;  // Such as data.password.
  // Its values as text: a number as JSON, and what the object holds in base64 decoded.
  std::string first;
  std::string second;
  int encodings = 0;  // Two for base64 within a Secret's data.

  [[nodiscard]] bool is_name() const { return name == "metadata.name"; }
  // Whether it begins and ends as both values do, but for the word in which they first, or last, differ.
  [[nodiscard]] bool resembles(std::string_view text) const;
};

// Only scalars. A list that is merely in another order has none.
std::vector<UnstableField> unstable_fields(const Objects& first, const Objects& second);

// What `other`, which is a live or earlier version of `document`, has there; in the form of `field.first`.
std::optional<std::string> text_in(const Object& other, const Object& document, const UnstableField& field);
void set_text(Object& document, const UnstableField& field, std::string text);

}  // namespace davit::diff
