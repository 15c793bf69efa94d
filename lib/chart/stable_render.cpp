#include "chart/stable_render.hpp"

#include <ranges>

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/field_tree.hpp"
#include "kinds/normalize.hpp"
#include "kinds/secrets.hpp"
#include "object/marks.hpp"
#include "object/other_tools.hpp"
#include "plan/desired_state.hpp"

namespace davit::chart {
namespace {

using plan::Code;

// By their paths.
std::map<std::string, std::string> texts_in(const Json& values) {
  std::map<std::string, std::string> texts;
  for_each_member(values.flatten(), "", [&](const std::string& path, const Json& value) {
    if (value.is_string() || value.is_number()) texts[path] = bare_text(value);
  });
  return texts;
}

std::vector<std::string> values_of_secrets(const Objects& objects) {
  std::vector<std::string> values;
  for (const Object& each : objects) {
    if (!each.is(kinds::secret)) continue;
    for (const auto& [key, value] : text_map_at(kinds::normalize(each).manifest.body(), "data"))
      values.push_back(base64_decode(value).value_or(""));
  }
  return values;
}

std::vector<std::string> likely_passwords(const Renders& renders, const ClusterView& view) {
  static const RE2 of_password("(?i)(pass|pwd|secret|token|key|auth)[^/]*$");
  static const RE2 surely("(?i)pass[^/]*$");
  std::vector<std::string> all;
  const auto add = [&](const std::string& text) {
    if (!text.empty() && !contains(text, "\n") && !is_among(text, all)) all.push_back(text);
  };
  const auto add_values = [&](const Json& values, const RE2* form) {
    for (const auto& [path, text] : texts_in(values)) {
      if (form == nullptr || RE2::PartialMatch(path, *form)) add(text);
    }
  };
  add_values(renders.values, &of_password);
  add_values(renders.defaults, &surely);
  // Whoever logs in has the password in a Secret.
  const std::vector<std::string> in_secrets = values_of_secrets(renders.all.front());
  std::ranges::stable_partition(all, [&](const std::string& each) { return is_among(each, in_secrets); });
  std::ranges::for_each(in_secrets, add);
  std::ranges::for_each(values_of_secrets(view.found_secrets()), add);
  add_values(renders.values, nullptr);
  add_values(renders.defaults, &of_password);
  return all;
}

// A hook that this deploy does not run stays as it is, whatever its manifest says.
bool is_idle_hook(const Object& document, bool is_upgrade, const plan::Options& options) {
  const std::string& events = document.annotation("helm.sh/hook");
  return !events.empty() && (!options.runs_hooks || (is_upgrade && !contains(events, "upgrade")));
}

void choose_regenerated(const std::string& name, const Objects& documents, const std::vector<Field>& fields,
                        const std::function<bool(const Object&)>& is_idle, Keeping& keeping, plan::Findings& findings) {
  std::set<std::string> others;
  std::set<std::size_t> named;
  for (const Field& field : fields) {
    const Object& document = documents[field.document];
    const std::string object = kind_and_name(document);
    if (field.spans.empty()) continue;
    others.insert(object + (contains(name, ":") ? ":" + field.name : ""));
    if (!is_among(lower(name), {"", lower(object), lower(object + ":" + field.name)})) continue;
    const bool is_first = named.insert(field.document).second;
    if (!is_idle(document)) {
      keeping.earlier[field.document].regenerated.insert(field.name);
    } else if (is_first) {
      findings.warn(Code::no_effect, document,
                    "--regenerate has no effect on it: it is a hook that this deploy does not run");
    }
  }
  if (!named.empty()) return;
  const std::string hint = others.empty() ? "What a chart takes from lookup stays for as long as its object does."
                                          : "These have some: " + some_of({others.begin(), others.end()}, 10);
  if (name.empty()) {
    findings.warn(Code::no_effect,
                  {.message = "--regenerate has no effect: no value differs from render to render", .hint = hint});
  } else {
    findings.error(Code::invalid_option,
                   {.message = "--regenerate: there is no " + name + " with values that differ from render to render",
                    .hint = hint});
  }
}

// Without stored documents, the live objects also have to tell what restart marks were, and what their pods read.
void read_live_versions(const Objects& documents, const std::vector<Field>& fields, const EarlierRelease& earlier,
                        const plan::Options& options, ClusterView& view, Keeping& keeping, plan::Findings& findings) {
  std::vector<ObjectId> ids(documents.size());
  const auto want = [&](std::size_t index) { ids[index] = live_id_of(documents[index], options, view.discovery()); };
  bool has_marks = false;
  for (const Field& each : fields) {
    const bool is_needed_mark = each.is_restart_mark() && earlier.exists && !earlier.documents;
    if (!each.is_restart_mark() || is_needed_mark) want(each.document);
    has_marks = has_marks || is_needed_mark;
  }
  for (std::size_t index = 0; has_marks && index < documents.size(); ++index) {
    if (documents[index].is(kinds::secret) || documents[index].is(kinds::config_map)) want(index);
  }
  for (std::size_t index = 0; const plan::Listed& each : view.read_objects(ids, /*whole=*/true)) {
    EarlierVersions& versions = keeping.earlier[index++];
    if (!each.objects.empty() && !each.objects.front().terminating()) versions.live = each.objects.front();
    versions.is_unreadable = static_cast<bool>(each.error);
    if (!each.error) continue;
    const bool may_go_on = options.preview && each.error.is(Reason::denied);
    findings.add(may_go_on ? plan::Severity::warning : plan::Severity::error, Code::unreadable, documents[index - 1],
                 "cannot read it, so its random values are not the live ones: " + each.error.message);
  }
}

void report_renewals(const Kept& kept, plan::Findings& findings) {
  std::map<std::pair<std::size_t, std::string>, std::vector<std::string>> fields;
  for (const Renewal& each : kept.renewals) fields[{each.document, each.why}].push_back(each.field);
  for (const auto& [key, names] : fields)
    findings.warn(Code::kept_values, kept.documents[key.first],
                  fmt::format("{} {} renewed, as Helm would: {}", some_of(names, 10), names.size() > 1 ? "are" : "is",
                              key.second));
}

// A chart may look up its own object, and repeat what the cluster has filled in, such as a claim's volumeName.
bool only_repeats_live(const Json& body, const Json& stored, const ObjectId& id, ClusterView& view) {
  if (!view.lookups().contains({id.group_kind(), id.ns, id.name, true}) || !has_fields_of(body, stored)) return false;
  const plan::Listed live = view.read_objects({id}, /*whole=*/true).front();
  return !live.objects.empty() &&
         has_fields_of(live.objects.front().body(), kinds::normalize(Object(body)).manifest.body());
}

}  // namespace

ObjectId live_id_of(const Object& document, const plan::Options& options, const Discovery& discovery) {
  ObjectId id = document.id();
  const ApiResource* resource = discovery.preferred(id.group_kind());
  id.ns = resource != nullptr && resource->namespaced ? plan::destination(options, id.ns) : "";
  return resource != nullptr && resource->namespaced != id.ns.empty() && is_path_segment(id.name) ? id : ObjectId();
}

Json without_source_marks(Json body) {
  remove_source_marks(body);
  if (at(body, "metadata.annotations").empty()) body["metadata"].erase("annotations");
  return body;
}

StableRender stable_render(Renders& renders, Evidence::Inputs inputs, bool may_checksums_be_stale,
                           const EarlierRelease& earlier, const std::vector<std::string>& regenerated,
                           const plan::Options& options, ClusterView& view) {
  // With these, the chance that a generated value is taken for another's is below one in a million.
  constexpr std::size_t most_renders = 8;
  Keeping keeping{.evidence = {inputs, renders.traits, {}, time_now()},
                  .may_checksums_be_stale = may_checksums_be_stale};
  if (earlier.rendering) keeping.generated = earlier.rendering->generated;
  for (const auto& [path, text] : texts_in(earlier.chart ? earlier.chart->values : Json()))
    keeping.given_before.insert(text);
  for (const auto& [path, text] : texts_in({renders.values, renders.defaults})) keeping.given.insert(text);
  if (renders.traits.may_vary && renders.all.size() == 1) renders.all.push_back(renders.another());
  for (;; renders.all.push_back(renders.another())) {
    const Objects& documents = renders.all.front();
    const std::vector<Field> fields =
        fields_in(renders.all, renders.traits.reads_clock ? std::optional(keeping.evidence.now) : std::nullopt);
    if (!fields.empty()) keeping.evidence.passwords = likely_passwords(renders, view);
    keeping.earlier = stored_versions(documents, fields, earlier.documents.value_or(Objects()));
    plan::Findings findings;
    const auto is_idle = [&](const Object& each) { return is_idle_hook(each, earlier.exists, options); };
    for (const std::string& name : regenerated) choose_regenerated(name, documents, fields, is_idle, keeping, findings);
    read_live_versions(documents, fields, earlier, options, view, keeping, findings);
    Kept kept = keep_values(documents, fields, keeping);
    if (kept.is_in_doubt && renders.all.size() < most_renders) continue;
    std::erase_if(kept.renewals, [&](const Renewal& each) { return is_idle(documents[each.document]); });
    report_renewals(kept, findings);
    Objects as_stored = documents;
    for (const Field& each : fields) {
      const std::optional<Object>& stored = keeping.earlier[each.document].stored;
      if (const auto text = stored ? text_in(*stored, documents[each.document], each) : std::nullopt)
        set_text(as_stored[each.document], each, *text);
    }
    return {std::move(kept), std::move(findings), std::move(as_stored)};
  }
}

bool differs(const Objects& documents, const EarlierRelease& earlier, bool with_hooks, const plan::Options& options,
             ClusterView& view) {
  // A release of Helm's does not list crds/.
  const auto counts = [&](const Object& each) {
    return (with_hooks || !is_hook(each.body())) && !each.annotations().contains(chart_crd_annotation);
  };
  if (earlier.documents) {
    std::multiset<Json> now;
    std::multiset<Json> then;
    const std::set<ObjectId> ids = ids_of(documents);
    std::map<ObjectId, Json> stored;
    for (const Object& each : *earlier.documents | std::views::filter(counts)) {
      stored[each.id()] = without_source_marks(each.body());

      // A chart may leave an object out because it finds that it has made it.
      const ObjectId id = live_id_of(each, options, view.discovery());
      if (ids.contains(each.id()) || !view.lookups().contains({id.group_kind(), id.ns, id.name, true}))
        then.insert(stored[each.id()]);
    }
    for (const Object& each : documents | std::views::filter(counts)) {
      const Json body = without_source_marks(each.body());
      const Json& before = stored[each.id()];
      now.insert(before.is_object() && before != body &&
                         only_repeats_live(body, before, live_id_of(each, options, view.discovery()), view)
                     ? before
                     : body);
    }

    return now != then;
  }
  std::vector<ObjectId> ids;
  for (const Object& each : documents)
    ids.push_back(counts(each) && !is_hook(each.body()) ? live_id_of(each, options, view.discovery()) : ObjectId());
  const std::vector<plan::Listed> found = view.read_objects(ids, /*whole=*/true);
  return std::ranges::any_of(std::views::iota(std::size_t{0}, ids.size()), [&](std::size_t index) {
    if (ids[index].name.empty() || found[index].error) return false;
    if (found[index].objects.empty()) return true;
    Json body = kinds::normalize(documents[index]).manifest.body();
    ids[index].ns.empty() ? void(body["metadata"].erase("namespace"))
                          : void(body["metadata"]["namespace"] = ids[index].ns);
    const Object& live = found[index].objects.front();
    return marks_of(live).digest != digest_of(body) && !has_fields_of(live.body(), body);
  });
}

bool are_values_live(const Objects& documents, const std::vector<GeneratedField>& generated,
                     const plan::Options& options, ClusterView& view) {
  std::map<std::string, const Object*> by_name;
  for (const Object& each : documents) by_name.emplace(kind_and_name(each), &each);
  std::vector<ObjectId> ids;
  for (const GeneratedField& each : generated) {
    const bool counts = !each.value.empty() && by_name.contains(each.object);
    ids.push_back(counts ? live_id_of(*by_name.at(each.object), options, view.discovery()) : ObjectId());
  }
  for (std::size_t index = 0; const plan::Listed& each : view.read_objects(ids, /*whole=*/true)) {
    const std::string& value = generated[index++].value;
    const std::string encoded = base64_encode(value);
    const auto is_it = [&](const Json& scalar, const Json&) { return is_among(bare_text(scalar), {value, encoded}); };
    if (each.error || (!each.objects.empty() && kinds::field_tree(each.objects.front().body(), {}, is_it).is_null()))
      return false;
  }
  return true;
}

kinds::SecretMask mark_secrets(Kept& kept, const Renders& renders, const ClusterView& view) {
  constexpr std::size_t shortest = 8;
  constexpr std::size_t longest = 8192;
  std::set<std::string> secrets = kept.secrets;
  for (std::string& each : values_of_secrets(view.found_secrets())) {
    if (each.size() >= shortest && each.size() <= longest && !each.starts_with("-----BEGIN CERTIFICATE"))
      secrets.insert(std::move(each));
  }
  // What the chart's own values say in plain text, such as a user's name, is no secret.
  for (const auto& [path, text] : texts_in(secrets.empty() ? Json() : renders.defaults)) secrets.erase(text);
  kinds::SecretMask mask;
  for (const std::string& each : secrets) mask.learn_value(each);
  for (Object& each : kept.documents) {
    const Json tree = each.is(kinds::crd) || each.is(kinds::secret) ? Json() : mask.fields_with_secrets(each.body());
    if (!tree.is_null()) each.edit([&](Json& body) { kinds::mark_secret_fields(body, tree); });
  }
  return mask;
}

}  // namespace davit::chart
