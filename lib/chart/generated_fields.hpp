// The fields that differ between renders of the same inputs, and where another version of an object has them.
#pragma once

#include "chart/spans.hpp"
#include "object/field_path.hpp"
#include "object/object.hpp"

namespace davit::chart {

struct Field {
  std::size_t document = 0;  // In the first render, as `path` is.
  FieldPath path;
  std::string name;  // Such as data.password.
  Samples samples;   // As text: a number as JSON, and what the object's kind holds in base64 decoded.
  std::vector<Span> spans;

  [[nodiscard]] bool is_name() const { return name == "metadata.name"; }
  // Whether the field's only purpose is to change, so that pods restart: a checksum, or an annotation such as rollme.
  [[nodiscard]] bool is_restart_mark() const;
};

// The scalars that have spans, and the restart marks that look like digests. A list that is merely in another order
// has none. With `now`, the present time counts as generated.
std::vector<Field> fields_in(const std::vector<Objects>& renders, std::optional<Timestamp> now);

// What `other`, which is a live or earlier version of `document`, has there; in the form of a sample.
std::optional<std::string> text_in(const Object& other, const Object& document, const Field& field);
void set_text(Object& document, const Field& field, std::string text);

}  // namespace davit::chart
