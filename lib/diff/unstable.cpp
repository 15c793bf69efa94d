#include "diff/unstable.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "diff/lists.hpp"
#include "kinds/normalize.hpp"

namespace davit::diff {
namespace {

bool is_alphanumeric(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

// The end of the last whole word, and of what follows it, that both have.
template <class Iterator>
Iterator end_of_shared_words(const Iterator& begin, const Iterator& end, const Iterator& other_begin,
                             const Iterator& other_end) {
  Iterator at = std::mismatch(begin, end, other_begin, other_end).first;
  while (at != begin && is_alphanumeric(*std::prev(at))) --at;
  return at;
}

std::string_view shared_beginning(const UnstableField& field) {
  const std::string& a = field.first;
  return {a.begin(), end_of_shared_words(a.begin(), a.end(), field.second.begin(), field.second.end())};
}

bool is_text_in_base64(const std::string& text) {
  constexpr std::size_t shortest = 8;
  const std::string plain = base64_decode(text).value_or("");
  const auto is_printable = [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); };
  return plain.size() >= shortest && std::ranges::all_of(plain, is_printable) && base64_encode(plain) == text;
}

bool is_encoded_by_kind(const Object& object, const std::string& top) {
  return top == "binaryData" || (top == "data" && kinds::holds_secrets(object.id()));
}

std::string as_text(const Json& value, int encodings) {
  std::string text = value.is_string() ? text_of(value) : to_json(value);
  for (int i = 0; i < encodings; ++i) text = base64_decode(text).value_or(text);
  return text;
}

bool is_permutation_of(std::vector<Json> a, std::vector<Json> b) {
  std::sort(a.begin(), a.end());
  std::sort(b.begin(), b.end());
  return a == b;
}

void add_unstable(const Object& document, const Json& a, const Json& b, const UnstableField& place,
                  std::vector<UnstableField>& found) {
  if (a.is_null() || b.is_null() || a.is_structured() != b.is_structured() || a == b) return;
  if (!a.is_structured()) {
    UnstableField& field = found.emplace_back(place);
    field.encodings = is_encoded_by_kind(document, place.path.front().key) && base64_decode(text_of(a)) ? 1 : 0;
    if (is_text_in_base64(as_text(a, field.encodings)) && is_text_in_base64(as_text(b, field.encodings)))
      ++field.encodings;
    field.first = as_text(a, field.encodings);
    field.second = as_text(b, field.encodings);
    return;
  }
  for_each_member(a, "", [&](const std::string& key, const Json& value) {
    add_unstable(document, value, member(b, key),
                 {place.document, place.path / key, place.name + (place.name.empty() ? "" : ".") + key}, found);
  });
  const std::vector<Json>& items = list_at(a, "");
  const std::vector<Json>& others = list_at(b, "");
  if (items.empty() || items.size() != others.size() || is_permutation_of(items, others)) return;
  const std::string_view key = item_key(items, others);
  const ItemsByKey by_key(others, key);
  for (std::size_t index = 0; index < items.size(); ++index) {
    const Json& namesake = by_key.like(items[index]);
    const bool is_keyed = !key.empty() && !namesake.is_null();
    UnstableField below{
        place.document, place.path,
        fmt::format("{}[{}]", place.name, is_keyed ? as_text(member(items[index], key), 0) : std::to_string(index))};
    below.path.push_back({.kind = PathPart::Kind::index, .index = index});
    add_unstable(document, items[index], is_keyed ? namesake : others[index], below, found);
  }
}

// The item of `others` that stands for that of `items` on the way to the field.
const Json* item_like(const std::vector<Json>& items, const std::vector<Json>& others, std::size_t depth,
                      const UnstableField& field) {
  const std::size_t index = field.path[depth].index;
  const Json* in_place = items.size() == others.size() ? &others[index] : nullptr;
  if (depth + 1 < field.path.size()) {
    const std::string_view key = item_key(items, others);
    return key.empty() || field.path[depth + 1].key == key ? in_place : &ItemsByKey(others, key).like(items[index]);
  }
  // An argument is known by how it begins, as --token=, or else by the one before it.
  const std::string_view beginning = shared_beginning(field);
  for (std::size_t i = 0; i < others.size(); ++i) {
    const bool is_like = beginning.empty() ? index > 0 && i > 0 && others[i - 1] == items[index - 1]
                                           : text_of(others[i]).starts_with(beginning);
    if (is_like && !is_among(others[i], items)) return &others[i];
  }
  return beginning.empty() && in_place != nullptr && !is_among(*in_place, items) ? in_place : nullptr;
}

}  // namespace

bool UnstableField::resembles(std::string_view text) const {
  const auto ending = end_of_shared_words(first.rbegin(), first.rend(), second.rbegin(), second.rend()).base();
  return text.starts_with(shared_beginning(*this)) && text.ends_with(std::string_view(ending, first.end()));
}

std::vector<UnstableField> unstable_fields(const Objects& first, const Objects& second) {
  // Those whose name is itself random are paired in the order of their template.
  const std::set<ObjectId> ids = ids_of(first);
  const std::set<ObjectId> second_ids = ids_of(second);
  const auto key_of = [&](const Object& each) {
    const bool is_stable = ids.contains(each.id()) && second_ids.contains(each.id());
    return std::pair(each.source().file, is_stable ? each.id() : ObjectId{each.id().group, each.id().kind});
  };
  std::multimap<std::pair<std::string, ObjectId>, const Object*> unpaired;
  for (const Object& each : second) unpaired.emplace(key_of(each), &each);
  std::vector<UnstableField> found;
  for (std::size_t index = 0; index < first.size(); ++index) {
    const auto [twin, end] = unpaired.equal_range(key_of(first[index]));
    if (twin == end) continue;
    add_unstable(first[index], first[index].body(), twin->second->body(), {index}, found);
    unpaired.erase(twin);
  }
  return found;
}

std::optional<std::string> text_in(const Object& other, const Object& document, const UnstableField& field) {
  const std::string& top = field.path.front().key;
  if (kinds::holds_secrets(document.id()) && field.path.size() == 2 && is_among(top, {"data", "stringData"})) {
    for (const std::string map : {"stringData", "data"}) {
      const Json& value = member(member(other.body(), map), field.path.back().key);
      if (!text_of(value).empty())
        return as_text(value, field.encodings - (top == "data" ? 1 : 0) + (map == "data" ? 1 : 0));
    }
    return std::nullopt;
  }
  const Json* own = &document.body();
  const Json* found = &other.body();
  for (std::size_t depth = 0; depth < field.path.size() && found != nullptr; ++depth) {
    const PathPart& part = field.path[depth];
    found = part.kind == PathPart::Kind::key ? &member(*found, part.key)
                                             : item_like(list_at(*own, ""), list_at(*found, ""), depth, field);
    own = &value_at(*own, {part});
  }
  if (found == nullptr || found->is_null() || found->is_structured() || found->is_string() != own->is_string() ||
      (found->is_string() && text_of(*found).empty()))
    return std::nullopt;
  return as_text(*found, field.encodings);
}

void set_text(Object& document, const UnstableField& field, std::string text) {
  for (int i = 0; i < field.encodings; ++i) text = base64_encode(text);
  document.edit([&](Json& body) {
    const Json& old = value_at(body, field.path);
    set_field(body, field.path, old.is_string() ? Json(text) : parse_json(text).value_or(old));
  });
}

}  // namespace davit::diff
