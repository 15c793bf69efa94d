// What must never be shown: by path in an object, and by value in text that came from the server.
#pragma once

#include "object/field_path.hpp"
#include "object/object.hpp"

namespace davit::kinds {

// What is shown in the place of a secret value.
constexpr std::string_view hidden = "(hidden)";

// The single fields of an object that hold a secret value, or a copy of one. `masked` are maps that count besides a
// Secret's own.
std::vector<FieldPath> secret_fields(const Object& object, const std::vector<FieldPath>& masked);

// Notes on the object itself that the fields of a field_tree() are secret, so that every command masks them. Its
// identity is left out, and so is what a Secret hides anyway.
void mark_secret_fields(Json& body, Json tree);
bool has_secret_fields(const Object& object);

class SecretMask {
 public:
  // Its secret values are masked from now on, and its name, kind and keys never are.
  void learn(const Object& object, const std::vector<FieldPath>& masked = {});
  // A value that was encrypted.
  void learn_value(const Json& scalar);
  // The field_tree() of the scalars that are such a value, or hold one in some form.
  [[nodiscard]] Json fields_with_secrets(const Json& value);

  [[nodiscard]] std::string masked(std::string_view text);
  // The messages in a reply of the server: a Status, an Event, the status of an object, or a list of those.
  void mask_messages(Json& reply);

 private:
  void read_objects();
  void add_forms(const std::string& value);
  void mask_status(Json& status);
  [[nodiscard]] std::size_t length_to_mask(std::string_view text, std::size_t start) const;

  // Most runs never mask anything, so the forms are worked out only when there is a text.
  std::vector<std::pair<Object, std::vector<FieldPath>>> unread_;
  std::set<std::string, std::less<>> forms_;
  std::set<std::string> values_;  // Those that were encrypted, however short.
  std::set<std::string, std::less<>> names_;
};

}  // namespace davit::kinds
