// Who set which field: metadata.managedFields, read without a schema.
//
// A field set is a tree beside the object. "f:key" leads into a map, "k:{...}" to the list item with those keys,
// "v:..." to a member of a set, and a leaf owns everything below it.
#pragma once

#include "base/json.hpp"

namespace davit {

constexpr std::string_view field_manager = "davit";

struct ManagedFields {
  std::string_view manager;
  const Json* fields;  // Never null; points into the object.
};

// The owners of an object's fields, or of the part of it reached so far.
class FieldManagers {
 public:
  FieldManagers() = default;
  explicit FieldManagers(const Json& object);

  [[nodiscard]] FieldManagers of_member(std::string_view key) const;
  [[nodiscard]] FieldManagers of_item(const Json& item) const;
  [[nodiscard]] FieldManagers only(std::string_view manager) const;

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  // Whether someone owns this value whole, rather than parts of it.
  [[nodiscard]] bool whole() const;
  // The first manager other than davit, or "".
  [[nodiscard]] std::string other() const;

 private:
  std::vector<ManagedFields> entries_;
};

// Whether davit still owns every field of `manifest` in `live`. Whoever edits or removes a field takes it from
// davit, so this finds drift from metadata alone.
bool owns_all_fields(const Json& live, const Json& manifest);

// The managedFields of `live` without davit's entries, in the form that a patch needs.
Json managed_fields_of_others(const Json& live);

}  // namespace davit
