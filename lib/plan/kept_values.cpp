#include "plan/kept_values.hpp"

#include <numeric>
#include <unordered_map>

#include "base/certificates.hpp"
#include "base/text.hpp"
#include "kinds/normalize.hpp"
#include "kinds/references.hpp"
#include "kinds/workloads.hpp"
#include "object/other_tools.hpp"
#include "plan/hooks.hpp"

namespace davit::plan {
namespace {

using diff::UnstableField;

// One random value, in all the fields that have it.
struct RandomValue {
  std::vector<std::pair<const UnstableField*, std::optional<std::string>>> fields;  // Each with what it was.
  std::vector<std::size_t> parts;                                                   // The values that it holds.
  std::optional<std::string> earlier;
  bool is_derived = false;  // Nothing in it is random but its parts.
  bool is_renewed = false;
  bool is_unreadable = false;
  bool is_pem = false;
  std::string result;

  [[nodiscard]] const std::string& first() const { return fields.front().first->first; }
  [[nodiscard]] const std::string& second() const { return fields.front().first->second; }
};
using RandomValues = std::vector<RandomValue>;  // The shortest first, so that each comes after its parts.

bool looks_like_checksum(const UnstableField& field) {
  const auto is_hex = [](const std::string& text) {
    return text.find_first_not_of("0123456789abcdef") == std::string::npos;
  };
  const std::string name = lower(field.name);
  const bool is_mark = contains(name, "metadata.annotations.") || contains(name, "metadata.labels.");
  const bool says_so = contains(name, "checksum") || contains(name, "hash");
  return is_hex(field.first) && is_hex(field.second) && !is_among(field.path.front().key, {"data", "stringData"}) &&
         ((says_so && field.first.size() >= 6) || (is_mark && field.first.size() >= 32));
}

std::optional<std::string> earlier_text(const std::optional<Object>& version, const Objects& documents,
                                        const UnstableField& field) {
  return version ? diff::text_in(*version, documents[field.document], field) : std::nullopt;
}

// Each value is looked for by a few of its random characters, so that no text is searched once for every other.
void find_parts(RandomValues& values) {
  constexpr std::size_t width = 4;
  std::unordered_multimap<std::string_view, std::pair<std::size_t, std::size_t>> by_sample;  // A value, and an offset.
  for (std::size_t index = 0; index < values.size(); ++index) {
    RandomValue& value = values[index];
    const std::string_view text = value.first();
    if (text.size() < width) continue;
    std::set<std::size_t, std::greater<>> parts;
    for (std::size_t at = 0; at + width <= text.size(); ++at) {
      const auto [first, last] = by_sample.equal_range(text.substr(at, width));
      for (const auto& [part, offset] : std::ranges::subrange(first, last) | std::views::values) {
        if (at >= offset && text.substr(at - offset).starts_with(values[part].first()) &&
            contains(value.second(), values[part].second()))
          parts.insert(part);
      }
    }
    value.parts.assign(parts.begin(), parts.end());
    std::string as_second = value.first();
    for (const std::size_t part : parts)
      as_second = replace_all(as_second, values[part].first(), values[part].second());
    value.is_derived = as_second == value.second();
    const auto differs_at = static_cast<std::size_t>(std::ranges::mismatch(text, value.second()).in1 - text.begin());
    const std::size_t offset = std::min(differs_at, text.size() - width);
    by_sample.emplace(text.substr(offset, width), std::pair(index, offset));
  }
}

RandomValues random_values(const Objects& documents, const std::vector<const UnstableField*>& fields,
                           const std::vector<EarlierVersions>& earlier) {
  std::map<std::tuple<std::size_t, std::string, std::string>, RandomValue> by_text;
  for (const UnstableField* field : fields) {
    const EarlierVersions& versions = earlier[field->document];
    RandomValue& value = by_text[{field->first.size(), field->first, field->second}];
    const std::optional<std::string> text = earlier_text(versions.live, documents, *field);
    value.fields.emplace_back(field, text);
    // A Secret has the original, and other objects copies.
    if (text && (!value.earlier || kinds::holds_secrets(documents[field->document].id()))) value.earlier = text;
    value.is_renewed = value.is_renewed || versions.regenerated.contains(field->name) || (field->is_name() && !text);
    value.is_unreadable = value.is_unreadable || versions.is_unreadable;
  }
  RandomValues values = values_of(std::move(by_text));
  find_parts(values);
  for (const RandomValue& value : values | std::views::reverse) {
    for (const std::size_t part : value.parts) values[part].is_renewed = values[part].is_renewed || value.is_renewed;
  }
  return values;
}

// Numbers the texts so that those have one number whose certificates and keys belong together.
std::vector<std::size_t> pem_sets(const std::vector<std::vector<std::string>>& key_ids) {
  std::vector<std::size_t> sets(key_ids.size());
  std::iota(sets.begin(), sets.end(), 0);
  const auto root = [&](std::size_t index) {
    while (sets[index] != index) index = sets[index] = sets[sets[index]];
    return index;
  };
  std::map<std::string, std::size_t> holders;
  for (std::size_t index = 0; index < sets.size(); ++index) {
    for (const std::string& id : key_ids[index]) sets[root(index)] = root(holders.try_emplace(id, index).first->second);
  }
  for (std::size_t index = 0; index < sets.size(); ++index) sets[index] = root(index);
  return sets;
}

// A certificate, its key and its issuer are all kept or all new. They are new if one is missing, or no longer fits.
void renew_incomplete_sets(RandomValues& values) {
  std::vector<std::vector<std::string>> ids;
  std::vector<std::vector<std::string>> earlier_ids;
  for (RandomValue& value : values) {
    ids.push_back(value.is_derived ? std::vector<std::string>{} : key_ids_in(value.first()));
    earlier_ids.push_back(key_ids_in(value.earlier.value_or("")));
    value.is_pem = !ids.back().empty();
  }
  const std::vector<std::size_t> sets = pem_sets(ids);
  const std::vector<std::size_t> earlier_sets = pem_sets(earlier_ids);
  std::set<std::size_t> renewed;
  std::set<std::size_t> unreadable;
  std::set<std::size_t> broken;
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (!values[index].is_pem) continue;
    if (values[index].is_renewed) renewed.insert(sets[index]);
    if (values[index].is_unreadable) unreadable.insert(sets[index]);
    if (earlier_ids[index].empty() || earlier_sets[index] != earlier_sets[sets[index]]) broken.insert(sets[index]);
  }
  std::ranges::set_difference(broken, unreadable, std::inserter(renewed, renewed.end()));
  for (std::size_t index = 0; index < values.size(); ++index)
    values[index].is_renewed = values[index].is_renewed || renewed.contains(sets[index]);
}

// What a field of the value is to be, if it was `earlier`.
std::string result_of(const RandomValues& values, const RandomValue& value, const std::optional<std::string>& earlier) {
  // A text that cannot be put together again, for want of a part, is better as it was.
  const bool lacks_part =
      std::ranges::any_of(value.parts, [&](std::size_t part) { return values[part].is_unreadable; });
  const bool is_kept = earlier && !value.is_renewed && (!value.is_derived || lacks_part);
  std::string text = is_kept ? *earlier : value.first();
  for (const std::size_t index : value.parts) {
    const RandomValue& part = values[index];
    const std::optional<std::string> old = is_kept ? part.earlier : part.first();
    if (old) text = replace_all(std::move(text), *old, part.result);
  }
  return text;
}

bool has_changed(const Object& document, const EarlierVersions& earlier) {
  if (earlier.is_unreadable) return false;
  if (earlier.stored) return earlier.stored->body() != document.body();
  const Object manifest = kinds::normalize(document).manifest;
  return !earlier.live || std::ranges::any_of(std::array{"data", "binaryData"}, [&](const char* field) {
    return at(manifest.body(), field) != at(earlier.live->body(), field);
  });
}

// A checksum of a template with random values says nothing, so it changes when what that template gives does. The
// template is not known: it is taken to be one that gives something which the object names, or else any such.
void follow_sums(const std::vector<const UnstableField*>& checksums, const std::set<std::size_t>& random,
                 const std::vector<EarlierVersions>& earlier, Objects& documents) {
  std::map<std::string, bool> is_changed;  // By template.
  for (const std::size_t index : random) is_changed[documents[index].source().file];
  std::map<std::pair<std::string, std::string>, std::string> templates;  // By kind and name.
  for (std::size_t index = 0; index < documents.size(); ++index) {
    const Object& each = documents[index];
    const auto found = is_changed.find(each.source().file);
    if (found == is_changed.end() || kinds::is_workload(each.id())) continue;
    templates[{each.id().kind, each.id().name}] = found->first;
    if (random.contains(index) || earlier[index].stored)
      found->second = found->second || has_changed(each, earlier[index]);
  }
  const bool is_any_changed = std::ranges::any_of(is_changed, [](const auto& each) { return each.second; });
  for (const UnstableField* field : checksums) {
    std::optional<bool> changes;
    for (const kinds::Reference& reference : kinds::references(documents[field->document])) {
      const auto found = templates.find({reference.target.kind, reference.target.name});
      if (found != templates.end()) changes = changes.value_or(false) || is_changed.at(found->second);
    }
    // The last revision's is the one that goes with what it stored, even if the run did not get to write it.
    const EarlierVersions& versions = earlier[field->document];
    const auto text = earlier_text(versions.stored ? versions.stored : versions.live, documents, *field);
    if (text && !versions.regenerated.contains(field->name) && !changes.value_or(is_any_changed))
      diff::set_text(documents[field->document], *field, *text);
  }
}

// A hook need not be there, and what has a random name is found only through the revision. A new name, or a Job that
// runs anyway, is how a chart starts afresh.
void choose_versions(const Objects& documents, const std::vector<UnstableField>& fields, bool is_new_input,
                     std::vector<EarlierVersions>& earlier) {
  for (const UnstableField& field : fields) {
    const Object& document = documents[field.document];
    EarlierVersions& versions = earlier[field.document];
    if (!field.is_name() && !is_hook(document.body())) continue;
    if (is_new_input && (field.is_name() || runs_once(document.id()))) {
      versions.live = versions.stored = std::nullopt;
    } else if (!versions.live) {
      versions.live = versions.stored;
    }
  }
}

}  // namespace

std::vector<EarlierVersions> stored_versions(const Objects& documents, const std::vector<UnstableField>& fields,
                                             const Objects& stored) {
  const auto key_of = [](const Object& each, bool has_random_name) {
    ObjectId id = each.id();
    if (has(each.body(), "metadata.generateName")) id.name = text_at(each.body(), "metadata.generateName") + "/";
    if (has_random_name) id.name = fmt::format("/{}", id.name.size());
    return id;
  };
  std::set<ObjectId> known;
  for (const Object& each : documents) known.insert(key_of(each, false));
  std::multimap<ObjectId, const Object*> unclaimed;
  for (const Object& each : stored) unclaimed.emplace(key_of(each, !known.contains(key_of(each, false))), &each);
  std::map<std::size_t, const UnstableField*> random_names;
  for (const UnstableField& field : fields) {
    if (field.is_name()) random_names[field.document] = &field;
  }
  std::vector<EarlierVersions> versions(documents.size());
  for (std::size_t index = 0; index < documents.size(); ++index) {
    const UnstableField* name = random_names.contains(index) ? random_names.at(index) : nullptr;
    const auto [first, last] = unclaimed.equal_range(key_of(documents[index], name != nullptr));
    const auto found = std::find_if(
        first, last, [&](const auto& each) { return name == nullptr || name->resembles(each.second->id().name); });
    if (found != last) versions[index].stored = *unclaimed.extract(found).mapped();
  }
  return versions;
}

KeptValues keep_values(Objects documents, const std::vector<UnstableField>& fields,
                       std::vector<EarlierVersions> earlier, bool is_new_input) {
  choose_versions(documents, fields, is_new_input, earlier);
  std::set<std::size_t> random;
  for (const UnstableField& field : fields) {
    if (!looks_like_checksum(field) && !kinds::is_workload(documents[field.document].id()))
      random.insert(field.document);
  }
  std::vector<const UnstableField*> checksums;
  std::vector<const UnstableField*> others;
  for (const UnstableField& field : fields)
    (!random.empty() && looks_like_checksum(field) ? checksums : others).push_back(&field);

  RandomValues values = random_values(documents, others, earlier);
  renew_incomplete_sets(values);
  KeptValues result;
  std::set<std::string> kept_templates;
  for (RandomValue& value : values) {
    value.result = result_of(values, value, value.earlier);
    for (const auto& [field, own] : value.fields) {
      diff::set_text(documents[field->document], *field,
                     own && !value.is_pem ? result_of(values, value, own) : value.result);
      if (value.is_renewed || value.is_derived || value.is_unreadable) continue;
      if (own) result.kept.push_back(field);
      if (own) kept_templates.insert(documents[field->document].source().file);
      if (!value.earlier && !runs_once(documents[field->document].id())) result.added.push_back(field);
    }
  }
  follow_sums(checksums, random, earlier, documents);
  std::erase_if(result.added, [&](const UnstableField* each) {
    return !kept_templates.contains(documents[each->document].source().file);
  });
  std::ranges::sort(result.kept);
  result.documents = std::move(documents);
  return result;
}

}  // namespace davit::plan
