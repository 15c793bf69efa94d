#include "chart/kept_values.hpp"

#include <ranges>

#include <re2/re2.h>

#include "base/bytes.hpp"
#include "base/containers.hpp"
#include "base/text.hpp"
#include "chart/certificates.hpp"
#include "kinds/names.hpp"
#include "kinds/normalize.hpp"
#include "kinds/references.hpp"
#include "object/other_tools.hpp"

namespace davit::chart {
namespace {

// A file of settings may hold a PEM block indented, or with its line ends escaped.
const RE2& pem_line_end() {
  static const RE2 form(R"(((?:\r?\n|\\n)[ \t]*))", RE2::Latin1);
  return form;
}

std::string plain_form(const Span& span, std::string text) {
  if (span.kind == Span::Kind::pem) RE2::GlobalReplace(&text, pem_line_end(), "\n");
  return text;
}

Samples key_of(const Span& span) {
  Samples samples;
  for (const std::string& each : span.samples) samples.push_back(plain_form(span, each));
  return samples;
}

bool holds_settings(const Object& object) { return object.is(kinds::config_map) || object.is(kinds::secret); }

class Keeper {
 public:
  Keeper(Objects documents, const Keeping& keeping) : keeping_(keeping), kept_{std::move(documents)} {
    for (const GeneratedField& each : keeping.generated ? *keeping.generated : no_fields_)
      generated_.emplace(std::pair(each.object, each.field), &each);
  }

  Kept run(const std::vector<Field>& fields) && {
    for (const Field& each : fields) {
      if (!each.is_restart_mark()) collect(each);
    }
    // A mark that has a time, or a copy of another value, follows that.
    const auto has_value = [&](const Span& span) {
      return span.kind == Span::Kind::time || values_.contains(key_of(span));
    };
    std::vector<const Field*> marks;
    std::vector<const Field*> others;
    for (const Field& each : fields)
      (each.is_restart_mark() && std::ranges::none_of(each.spans, has_value) ? marks : others).push_back(&each);
    for (const Field* each : others) {
      if (each->is_restart_mark()) collect(*each);
    }
    values_ = decide_values(std::move(values_), keeping_.evidence);
    for (const Field* each : others) fill_in(*each);
    find_changed_settings();
    for (const Field* each : marks) decide_mark(*each);
    for (const GeneratedValue& each : values_ | std::views::values) note(each);
    return std::move(kept_);
  }

 private:
  [[nodiscard]] const GeneratedField* last_time(const Field& field) const {
    const std::optional<Object>& stored = keeping_.earlier[field.document].stored;
    const auto found = generated_.find({kind_and_name(stored.value_or(kept_.documents[field.document])), field.name});
    return found == generated_.end() ? nullptr : found->second;
  }

  // A field that once varied may have been filled from a lookup since.
  void collect(const Field& field) {
    const EarlierVersions& versions = keeping_.earlier[field.document];
    const std::optional<Object>& version = versions.live ? versions.live : versions.stored;
    collect(field, field.samples.front(), field.spans,
            version ? text_in(*version, kept_.documents[field.document], field) : std::nullopt);
  }

  void collect(const Field& field, const std::string& text, const std::vector<Span>& spans,
               const std::optional<std::string>& earlier) {
    const EarlierVersions& versions = keeping_.earlier[field.document];
    const Object& document = kept_.documents[field.document];
    const std::vector<std::optional<std::string>> found = earlier_spans(text, spans, earlier.value_or(""));
    for (std::size_t index = 0; index < spans.size(); ++index) {
      const Span& span = spans[index];
      std::optional<std::string> old = found[index];
      if (span.kind == Span::Kind::base64) {
        collect(field, base64_decode(span.samples.front()).value_or(""), span.parts,
                old ? base64_decode(*old) : std::nullopt);
        continue;
      }
      const bool was_generated = !keeping_.generated || last_time(field) != nullptr;
      if (earlier && !old && span.kind == Span::Kind::token && was_generated) kept_.is_in_doubt = true;
      if (!was_generated || (old && span.kind == Span::Kind::token && keeping_.given_before.contains(*old)))
        old.reset();
      GeneratedValue& value = values_.try_emplace(key_of(span), GeneratedValue{span.kind, key_of(span)}).first->second;
      // A Secret has the original, and other objects have copies.
      if (old && (!value.earlier || kinds::holds_secrets(document.id()))) value.earlier = plain_form(span, *old);
      if (earlier && !old && span.kind != Span::Kind::time && !field.is_name()) misfits_.insert(&field);
      value.templates.insert(document.source().file);
      value.is_in_name = value.is_in_name || field.is_name();
      value.is_regenerated = value.is_regenerated || versions.regenerated.contains(field.name);
      value.is_unreadable = value.is_unreadable || versions.is_unreadable;
    }
  }

  std::string with_results(const Field& field, std::string text, const std::vector<Span>& spans, std::string& why) {
    for (const Span& span : spans | std::views::reverse) {
      const std::string& fresh = span.samples.front();
      std::string result;
      if (span.kind == Span::Kind::base64) {
        result = base64_encode(with_results(field, base64_decode(fresh).value_or(""), span.parts, why));
      } else {
        const GeneratedValue& value = values_.at(key_of(span));
        result = value.result;
        if (std::string end; span.kind == Span::Kind::pem && RE2::PartialMatch(fresh, pem_line_end(), &end))
          result = replace_all(std::move(result), "\n", end);
        if (!value.why_renewed.empty()) why = value.why_renewed;
        if (!value.earlier && !value.is_regenerated && !value.is_in_name && misfits_.contains(&field))
          why = "the live value is not one that the chart makes";
      }
      text.replace(span.begin, fresh.size(), result);
    }
    return text;
  }

  void fill_in(const Field& field) {
    std::string why;
    const std::string text = with_results(field, field.samples.front(), field.spans, why);
    Object& document = kept_.documents[field.document];
    set_text(document, field, text);
    if (!why.empty()) kept_.renewals.push_back({field.document, field.name, why});
    const bool is_live = !is_hook(document.body()) && !field.is_name() && !field.is_restart_mark();
    filled_.emplace_back(&field, GeneratedField{"", field.name, is_live ? text : ""});
  }

  void find_changed_settings() {
    for (auto& [field, generated] : filled_) {
      generated.object = kind_and_name(kept_.documents[field->document]);
      kept_.generated.push_back(std::move(generated));
    }
    for (std::size_t index = 0; index < kept_.documents.size(); ++index) {
      const Object& document = kept_.documents[index];
      const EarlierVersions& versions = keeping_.earlier[index];
      for (const kinds::Reference& each : kinds::references(document)) read_by_some_.insert(name_of(each.target));
      if (!holds_settings(document)) continue;
      const Object now = kinds::normalize(document).manifest;
      const auto differs = [&](const Object& other) {
        const Object then = kinds::normalize(other).manifest;
        return text_map_at(now.body(), "data") != text_map_at(then.body(), "data") ||
               text_map_at(now.body(), "binaryData") != text_map_at(then.body(), "binaryData");
      };
      const std::optional<Object>& version = versions.stored ? versions.stored : versions.live;
      is_changed_[kind_and_name(document)] = !versions.is_unreadable && (!version || differs(*version));
    }
  }

  static std::string name_of(const ObjectId& id) { return id.str(id.ns); }

  // A digest may also cover settings that the pods read through the API, which no workload names.
  [[nodiscard]] bool has_reason_to_change(const Field& mark) const {
    bool names_any = false;
    for (const kinds::Reference& each : kinds::references(kept_.documents[mark.document])) {
      const auto found = is_changed_.find(name_of(each.target));
      if (found != is_changed_.end() && found->second) return true;
      names_any = names_any || found != is_changed_.end();
    }
    return is_hex(join(mark.samples, "")) && std::ranges::any_of(is_changed_, [&](const auto& each) {
             return each.second && (!names_any || (mark.spans.empty() && !read_by_some_.contains(each.first)));
           });
  }

  void decide_mark(const Field& mark) {
    Object& document = kept_.documents[mark.document];
    const EarlierVersions& versions = keeping_.earlier[mark.document];
    // The last revision's mark goes with the settings that it stored, even if the run did not get to write it.
    const std::optional<Object>& version = versions.stored ? versions.stored : versions.live;
    const std::optional<std::string> earlier = version ? text_in(*version, document, mark) : std::nullopt;
    const GeneratedField* last = last_time(mark);
    const std::string& fresh = mark.samples.front();
    const bool varies = !mark.spans.empty();
    bool is_kept = earlier && !versions.regenerated.contains(mark.name);
    if (!varies && last != nullptr && !last->rendered.empty()) {
      is_kept = is_kept && last->rendered == fresh;
    } else {
      // Text beside the random part is the user's.
      const bool has_its_shape =
          !varies || mark.spans.front().samples.front() == fresh || fits(mark, earlier.value_or(""));
      is_kept = is_kept && has_its_shape &&
                (varies || ((last != nullptr || keeping_.may_checksums_be_stale) && !is_given(fresh))) &&
                !has_reason_to_change(mark);
    }
    if (is_kept) set_text(document, mark, earlier.value_or(""));
    if (varies || (is_kept && earlier != fresh))
      kept_.generated.push_back({kind_and_name(document), mark.name, "", varies ? "" : fresh});
  }

  // A commit's id, say, only looks like a checksum.
  [[nodiscard]] bool is_given(const std::string& text) const {
    return std::ranges::any_of(keeping_.given, [&](const std::string& each) { return contains(each, text); });
  }

  static bool fits(const Field& mark, const std::string& earlier) {
    const std::string& fresh = mark.samples.front();
    return earlier.starts_with(fresh.substr(0, mark.spans.front().begin)) &&
           earlier.ends_with(fresh.substr(mark.spans.back().end()));
  }

  void note(const GeneratedValue& value) {
    constexpr std::size_t shortest_secret = 8;
    const std::optional<Timestamp> end = value.kind == Span::Kind::pem ? read_pem(value.result).renew_at : std::nullopt;
    if (end) kept_.renew_at = std::min(*end, kept_.renew_at.value_or(*end));
    if (!end && value.kind != Span::Kind::time && !value.is_in_name && value.result.size() >= shortest_secret)
      kept_.secrets.insert({value.result, value.fresh()});
  }

  const Keeping& keeping_;
  Kept kept_;
  std::vector<GeneratedField> no_fields_;
  std::map<std::pair<std::string, std::string>, const GeneratedField*> generated_;
  GeneratedValues values_;
  std::set<const Field*> misfits_;
  std::vector<std::pair<const Field*, GeneratedField>> filled_;
  std::map<std::string, bool> is_changed_;  // Of each ConfigMap and Secret.
  std::set<std::string> read_by_some_;
};

}  // namespace

std::vector<EarlierVersions> stored_versions(const Objects& documents, const std::vector<Field>& fields,
                                             const Objects& stored) {
  const auto key_of = [](const Object& each, bool has_random_name) {
    ObjectId id = each.id();
    if (has(each.body(), "metadata.generateName")) id.name = text_at(each.body(), "metadata.generateName") + "/";
    if (has_random_name) id.name = "/";
    return id;
  };
  std::set<ObjectId> known;
  for (const Object& each : documents) known.insert(key_of(each, false));
  std::multimap<ObjectId, const Object*> unclaimed;
  for (const Object& each : stored) unclaimed.emplace(key_of(each, !known.contains(key_of(each, false))), &each);
  std::map<std::size_t, const Field*> random_names;
  for (const Field& field : fields) {
    if (field.is_name() && !std::ranges::count(stored, documents[field.document].id(), &Object::id))
      random_names[field.document] = &field;
  }
  std::vector<EarlierVersions> versions(documents.size());
  for (std::size_t index = 0; index < documents.size(); ++index) {
    const Field* name = random_names.contains(index) ? random_names.at(index) : nullptr;
    const auto resembles = [&](const auto& each) {
      const std::string& own = documents[index].id().name;
      return name == nullptr || (each.second->id().name.starts_with(own.substr(0, name->spans.front().begin)) &&
                                 each.second->id().name.ends_with(own.substr(name->spans.back().end())));
    };
    const auto [first, last] = unclaimed.equal_range(key_of(documents[index], name != nullptr));
    const auto found = std::find_if(first, last, resembles);
    if (found != last) versions[index].stored = *unclaimed.extract(found).mapped();
  }
  return versions;
}

Kept keep_values(Objects documents, const std::vector<Field>& fields, const Keeping& keeping) {
  return Keeper(std::move(documents), keeping).run(fields);
}

}  // namespace davit::chart
