#include "kinds/secrets.hpp"

#include <cctype>

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/field_tree.hpp"
#include "kinds/normalize.hpp"
#include "object/marks.hpp"

namespace davit::kinds {
namespace {

// Masking anything shorter would garble ordinary words, and show by the gaps what it is.
constexpr std::size_t shortest_word = 4;
constexpr std::size_t shortest_inside_word = 8;
// A message may cut a value short.
constexpr std::size_t shortest_beginning = 16;

std::vector<FieldPath> marked_fields(const Object& object) {
  if (!has_secret_fields(object)) return {};
  return fields_of_tree(parse_json(object.annotation(secret_fields_annotation)).value_or(Json()), object.body());
}

std::string text_of_scalar(const Json& scalar) { return scalar.is_number() ? to_json(scalar) : text_of(scalar); }

// In a Secret, a mistyped or misplaced `data` is as secret as the real one.
std::vector<FieldPath> value_fields(const Object& object, std::vector<FieldPath> maps) {
  const Json& body = object.body();
  if (holds_secrets(object.id())) {
    for_each_member(body, "", [&](const std::string& key, const Json&) {
      if (!is_among(key, {"apiVersion", "kind", "metadata", "type", "immutable"})) maps.push_back(FieldPath() / key);
    });
    for_each_member(body, "metadata", [&](const std::string& key, const Json& value) {
      if (value.is_object() && !is_among(key, {"labels", "annotations"})) maps.push_back(field_path("metadata") / key);
    });
  }
  std::vector<FieldPath> fields;
  for (const FieldPath& path : maps) {
    for (const FieldPath& map : expand(body, path)) {
      if (!value_at(body, map).is_object()) fields.push_back(map);
      for_each_member(value_at(body, map), "",
                      [&](const std::string& key, const Json&) { fields.push_back(map / key); });
    }
  }
  return fields;
}

// Tools keep a whole manifest in an annotation, as JSON or packed; or a digest, against which guesses could be tested.
bool may_be_copy(const std::string& key, const std::string& value) {
  constexpr std::size_t longest_remark = 200;
  return is_among(key, {"davit/digest", "kapp.k14s.io/original-diff-md5", "objectset.rio.cattle.io/applied",
                        "openshift.io/token-secret.value"}) ||
         value.starts_with('{') || value.size() > longest_remark;
}

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }
bool is_name_character(char c) { return is_word_character(c) || c == '-' || c == '_' || c == '.'; }

// The name that the stretch is part of, if it is part of one.
std::string_view name_around(std::string_view text, std::size_t start, std::size_t end) {
  constexpr std::size_t longest_name = 253;
  while (start > 0 && end - start < longest_name && is_name_character(text[start - 1])) --start;
  while (end < text.size() && end - start < longest_name && is_name_character(text[end])) ++end;
  return text.substr(start, end - start - (text[end - 1] == '.' ? 1 : 0));
}

std::size_t shared_length(std::string_view a, std::string_view b) {
  return static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

}  // namespace

std::vector<FieldPath> secret_fields(const Object& object, const std::vector<FieldPath>& masked) {
  if (!holds_secrets(object.id()) && masked.empty() && !has_secret_fields(object)) return {};
  std::vector<FieldPath> fields = value_fields(object, masked);
  append(fields, marked_fields(object));
  SecretMask own;
  own.learn(object, masked);
  for_each_member(object.annotations(), "", [&](const std::string& key, const Json& value) {
    const std::string& text = text_of(value);
    if (may_be_copy(key, text) || (!key.starts_with("davit/") && own.masked(text) != text)) {
      fields.push_back(field_path("metadata.annotations") / key);
    }
  });
  return fields;
}

void mark_secret_fields(Json& body, Json tree) {
  if (tree.is_null()) return;
  const Json& earlier = member(at(body, "metadata.annotations"), secret_fields_annotation);
  if (const Json marked = parse_json(text_of(earlier)).value_or(Json()); marked.is_object()) tree.merge_patch(marked);
  for (const char* path : {"apiVersion", "kind", "metadata.name", "metadata.namespace", "metadata.generateName"})
    erase_field(tree, field_path(path));
  if (text_at(body, "kind") == "Secret" && text_at(body, "apiVersion") == "v1") {
    for (const char* path : {"data", "stringData", "type"}) erase_field(tree, field_path(path));
  }
  if (at(tree, "metadata").empty()) erase_field(tree, field_path("metadata"));
  if (!tree.empty())
    set_field(body, field_path("metadata.annotations") / std::string(secret_fields_annotation), to_json(tree));
}

bool has_secret_fields(const Object& object) { return object.annotations().contains(secret_fields_annotation); }

void SecretMask::learn_value(const Json& scalar) {
  const std::string text = text_of_scalar(scalar);
  if (!text.empty() && values_.insert(text).second) add_forms(text);
}

Json SecretMask::fields_with_secrets(const Json& value) {
  read_objects();
  if (values_.empty()) return nullptr;
  const auto holds_one = [this](const std::string& text) { return values_.contains(text) || masked(text) != text; };
  return field_tree(value, {}, [&](const Json& scalar, const Json&) {
    const std::string text = text_of_scalar(scalar);
    return holds_one(text) || holds_one(base64_decode(text).value_or(""));
  });
}

void SecretMask::learn(const Object& object, const std::vector<FieldPath>& masked) {
  names_.insert({object.id().kind, object.id().ns, object.id().name});
  if (holds_secrets(object.id()) || !masked.empty() || has_secret_fields(object)) unread_.emplace_back(object, masked);
}

void SecretMask::add_forms(const std::string& value) {
  constexpr std::size_t most_bytes_as_numbers = 256;
  const std::string quoted = to_json(value);
  const std::string escaped = quoted.substr(1, quoted.size() - 2);
  std::string go_escaped = escaped;
  for (const auto& [from, to] : {std::pair{"<", "\\u003c"}, {">", "\\u003e"}, {"&", "\\u0026"}}) {
    go_escaped = replace_all(std::move(go_escaped), from, to);
  }
  for (const std::string& form :
       {value.size() < shortest_word ? quoted : value, std::string(trim(value)), escaped, go_escaped,
        replace_all(value, "'", "''"), base64_encode(value), percent_encode(value)}) {
    if (form.size() >= shortest_word) forms_.insert(form);
  }
  for (const std::string& line : split(value, '\n')) {
    if (trim(line).size() >= shortest_inside_word) forms_.emplace(trim(line));
  }
  // As Go prints a []byte.
  if (value.size() < shortest_word) return;
  const std::string_view first = std::string_view(value).substr(0, most_bytes_as_numbers);
  const std::vector<unsigned char> bytes(first.begin(), first.end());
  forms_.insert({fmt::format("{:d}", fmt::join(bytes, " ")), fmt::format("{:#x}", fmt::join(bytes, ", "))});
}

std::size_t SecretMask::length_to_mask(std::string_view text, std::size_t start) const {
  const std::string_view rest = text.substr(start);
  const auto next = forms_.lower_bound(rest);
  std::size_t length = std::max(next == forms_.end() ? 0 : shared_length(*next, rest),
                                next == forms_.begin() ? 0 : shared_length(*std::prev(next), rest));
  while (length >= shortest_word && length < shortest_beginning && !forms_.contains(rest.substr(0, length))) --length;
  if (length < shortest_word || names_.contains(rest.substr(0, length)) ||
      names_.contains(name_around(text, start, start + length)))
    return 0;
  const bool inside_word =
      (start > 0 && is_word_character(text[start - 1])) || (length < rest.size() && is_word_character(rest[length]));
  return inside_word && length < shortest_inside_word ? 0 : length;
}

void SecretMask::read_objects() {
  for (const auto& [object, maps] : std::exchange(unread_, {})) {
    for (const FieldPath& field : marked_fields(object)) learn_value(value_at(object.body(), field));
    for (const FieldPath& field : value_fields(object, maps)) {
      const std::string& value = text_of(value_at(object.body(), field));
      const bool encoded = holds_secrets(object.id()) && field.front().key == "data";
      add_forms(encoded ? base64_decode(value).value_or(value) : value);
      names_.insert(field.back().key);
    }
  }
}

std::string SecretMask::masked(std::string_view text) {
  read_objects();
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t length = length_to_mask(text, at);
    result += length > 0 ? hidden : text.substr(at, 1);
    at += std::max<std::size_t>(length, 1);
  }
  return result;
}

void SecretMask::mask_status(Json& status) {
  if (!status.is_structured()) return;
  for (auto each = status.begin(); each != status.end(); ++each) {
    const std::string key = each->is_string() && status.is_object() ? lower(each.key()) : "";
    if (key.ends_with("message") || key.ends_with("error")) *each = masked(text_of(*each));
    mask_status(*each);
  }
}

void SecretMask::mask_messages(Json& reply) {
  if (!reply.is_object() || (unread_.empty() && forms_.empty())) return;
  if (text_at(reply, "kind") == "Status" || reply.contains("involvedObject")) {
    mask_status(reply);
  } else if (reply.contains("status")) {
    mask_status(reply["status"]);
  } else if (at(reply, "items").is_array()) {
    for (Json& item : reply["items"]) mask_messages(item);
  }
}

}  // namespace davit::kinds
