#include "chart/generated_fields.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/bytes.hpp"
#include "base/containers.hpp"
#include "base/text.hpp"
#include "diff/lists.hpp"
#include "kinds/normalize.hpp"
#include "object/marks.hpp"

namespace davit::chart {
namespace {

using Twins = std::vector<const Json*>;  // The same place in each render.

bool is_encoded(const Object& object, const std::string& top) {
  return top == "binaryData" || (top == "data" && kinds::holds_secrets(object.id()));
}

std::string as_text(const Json& value, bool is_base64) {
  const std::string text = bare_text(value);
  return is_base64 ? base64_decode(text).value_or(text) : text;
}

void add_scalar(const Object& document, const Twins& twins, Field field, std::optional<Timestamp> now,
                std::vector<Field>& found) {
  constexpr std::size_t shortest_checksum = 6;
  const std::string& text = text_of(*twins.front());
  const bool varies = std::ranges::any_of(twins, [&](const Json* each) { return *each != *twins.front(); });
  const bool may_be_checksum = text.size() >= shortest_checksum && is_hex(text);
  if (!varies && !now && !may_be_checksum) return;
  for (const Json* each : twins) field.samples.push_back(as_text(*each, is_encoded(document, field.path.front().key)));
  field.spans = spans_in(field.samples, now);
  if (!field.spans.empty() || (may_be_checksum && field.is_restart_mark())) found.push_back(std::move(field));
}

void add_fields(const Object& document, Twins twins, const Field& place, std::optional<Timestamp> now,
                std::vector<Field>& found) {
  const Json& own = *twins.front();
  const std::vector<Json>& items = list_at(own, "");
  std::erase_if(twins, [&](const Json* each) {
    const std::vector<Json>& others = list_at(*each, "");
    return each->is_null() || each->is_structured() != own.is_structured() || others.size() != items.size() ||
           (others != items && std::ranges::is_permutation(items, others));
  });
  if (twins.empty()) return;
  if (!own.is_structured()) return add_scalar(document, twins, place, now, found);
  for_each_member(own, "", [&](const std::string& key, const Json&) {
    // Only the first render is marked in full.
    if (key == secret_fields_annotation) return;
    Twins below;
    for (const Json* each : twins) below.push_back(&member(*each, key));
    add_fields(document, below, {place.document, place.path / key, place.name + (place.name.empty() ? "" : ".") + key},
               now, found);
  });
  const std::string_view key = diff::item_key(items, list_at(*twins.back(), ""));
  std::vector<diff::ItemsByKey> by_key;
  for (const Json* each : key.empty() ? Twins() : twins) by_key.emplace_back(list_at(*each, ""), key);
  for (std::size_t index = 0; index < items.size(); ++index) {
    const bool is_keyed = !key.empty() && !by_key.back().like(items[index]).is_null();
    Twins below;
    for (std::size_t each = 0; each < twins.size(); ++each)
      below.push_back(is_keyed ? &by_key[each].like(items[index]) : &list_at(*twins[each], "")[index]);
    Field item{place.document, place.path,
               fmt::format("{}[{}]", place.name,
                           is_keyed ? as_text(member(items[index], key), false) : std::to_string(index))};
    item.path.push_back({.kind = PathPart::Kind::index, .index = index});
    add_fields(document, below, item, now, found);
  }
}

// For each of `first`, its twin in `other`, or null. Those with random names are paired in the order of their template.
Twins paired(const Objects& first, const Objects& other) {
  const std::set<ObjectId> ids = ids_of(first);
  const std::set<ObjectId> other_ids = ids_of(other);
  const auto key_of = [&](const Object& each) {
    const bool is_stable = ids.contains(each.id()) && other_ids.contains(each.id());
    return std::pair(each.source().file, is_stable ? each.id() : ObjectId{each.id().group, each.id().kind});
  };
  std::multimap<std::pair<std::string, ObjectId>, const Json*> unpaired;
  for (const Object& each : other) unpaired.emplace(key_of(each), &each.body());
  Twins twins;
  for (const Object& each : first) {
    const auto [twin, end] = unpaired.equal_range(key_of(each));
    twins.push_back(twin == end ? nullptr : unpaired.extract(twin).mapped());
  }
  return twins;
}

// The item of `others` that stands for the item of `items` on the way to the field.
const Json* item_like(const std::vector<Json>& items, const std::vector<Json>& others, std::size_t depth,
                      const Field& field) {
  const std::size_t index = field.path[depth].index;
  const Json* in_place = items.size() == others.size() ? &others[index] : nullptr;
  if (depth + 1 < field.path.size()) {
    const std::string_view key = diff::item_key(items, others);
    return key.empty() || field.path[depth + 1].key == key ? in_place
                                                           : &diff::ItemsByKey(others, key).like(items[index]);
  }
  // An argument is known by how it begins, as --token=, or else by the argument before it.
  const std::string beginning = field.samples.front().substr(0, field.spans.empty() ? 0 : field.spans.front().begin);
  for (std::size_t i = 0; i < others.size(); ++i) {
    const bool is_like = beginning.empty() ? index > 0 && i > 0 && others[i - 1] == items[index - 1]
                                           : text_of(others[i]).starts_with(beginning);
    if (is_like && !is_among(others[i], items)) return &others[i];
  }
  return in_place != nullptr && !is_among(*in_place, items) ? in_place : nullptr;
}

}  // namespace

bool Field::is_restart_mark() const {
  static const RE2 of_pods(R"(.+[mM]etadata\.(annotations|labels)\..*|.*\.podAnnotations\..*)");
  static const RE2 of_variable(R"((?i).*\.env\[\w*(checksum|rollme|restart|redeploy)\w*\]\.value)");
  static const RE2 of_hash(R"((?i).*\.env\[\w*hash\]\.value)");
  static const RE2 of_object(R"((?i)metadata\.(annotations|labels)\..*(checksum|hash).*)");
  if (std::ranges::count(spans, Span::Kind::bcrypt, &Span::kind) > 0) return false;
  if (RE2::FullMatch(name, of_hash) && is_hex(join(samples, ""))) return true;
  return RE2::FullMatch(name, of_pods) || RE2::FullMatch(name, of_variable) || RE2::FullMatch(name, of_object);
}

std::vector<Field> fields_in(const std::vector<Objects>& renders, std::optional<Timestamp> now) {
  const Objects& first = renders.front();
  std::vector<Twins> by_render;
  by_render.reserve(renders.size());
  for (const Objects& each : renders) by_render.push_back(paired(first, each));
  std::vector<Field> found;
  for (std::size_t index = 0; index < first.size(); ++index) {
    Twins twins;
    for (const Twins& each : by_render) {
      if (each[index] != nullptr) twins.push_back(each[index]);
    }
    add_fields(first[index], twins, {index}, now, found);
  }
  return found;
}

std::optional<std::string> text_in(const Object& other, const Object& document, const Field& field) {
  const std::string& top = field.path.front().key;
  if (kinds::holds_secrets(document.id()) && field.path.size() == 2 && is_among(top, {"data", "stringData"})) {
    for (const std::string map : {"stringData", "data"}) {
      const Json& value = member(member(other.body(), map), field.path.back().key);
      if (!text_of(value).empty()) return as_text(value, map == "data");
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
  return as_text(*found, is_encoded(document, top));
}

void set_text(Object& document, const Field& field, std::string text) {
  if (text == field.samples.front()) return;
  if (is_encoded(document, field.path.front().key)) text = base64_encode(text);
  document.edit([&](Json& body) {
    const Json& old = value_at(body, field.path);
    set_field(body, field.path, old.is_string() ? Json(text) : parse_json(text).value_or(old));
  });
}

}  // namespace davit::chart
