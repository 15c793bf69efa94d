// Which fields an OpenAPI schema knows, and of which types. Where the server may be more lenient than the schema reads,
// so is this. No message quotes a value.
#pragma once

#include "object/api_error.hpp"
#include "object/object.hpp"

namespace davit::schema {

struct Shaped {
  Json body;  // With the schema's defaults, and without the fields that are in error.
  FieldErrors errors;
  std::vector<std::string> lacking;  // The fields that `body` lacks because of those errors.

  // Whether an error about `body` only follows from those.
  [[nodiscard]] bool explains(const FieldError& error) const;
};

// `named` has the schemas that "$ref" names.
Shaped shape(const Object& object, const Json& schema, const Json& named = {});

// As shape(), by the schema of the object's kind in an OpenAPI document of the server. No schema means no error.
Shaped shape_by_document(const Object& object, const Json& document);

// How the server spells the path of a member.
inline std::string field_of(const std::string& parent, const std::string& key) {
  return parent.empty() ? key : parent + "." + key;
}

}  // namespace davit::schema
