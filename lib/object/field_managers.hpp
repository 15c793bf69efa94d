// Who set which field: metadata.managedFields, read without a schema.
//
// A field set is a tree beside the object. "f:key" leads into a map, "k:{...}" to the list item with those keys,
// "v:..." to a member of a set, and a leaf owns everything below it.
#pragma once

#include "object/field_path.hpp"
#include "object/object.hpp"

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
  // `root` has the items through which the path leads.
  [[nodiscard]] FieldManagers of_field(const Json& root, const FieldPath& field) const;
  [[nodiscard]] FieldManagers only(std::string_view manager) const;
  // The managers that keep a list's item in being, rather than own only fields of it.
  [[nodiscard]] FieldManagers of_itself() const;

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  // Whether someone owns this value whole, rather than parts of it.
  [[nodiscard]] bool whole() const;
  // The first manager other than davit, or "".
  [[nodiscard]] std::string other() const;

 private:
  std::vector<ManagedFields> entries_;
};

// Whether an entry of managedFields is that of davit's applies.
bool is_davits_apply(const Json& entry);
// The field set of davit's applies; null if there is none.
const Json& applied_fields(const Object& live);

// The managedFields of `live` without davit's entries, in the form that a patch needs.
Json managed_fields_of_others(const Json& live);

// A merge patch that says of every manager that it wrote the version in which `live` was read.
Json managers_version_patch(const Object& live);

}  // namespace davit
