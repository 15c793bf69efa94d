#include "compat/kapp/versioned_objects.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "compat/kapp/annotations.hpp"
#include "compat/policies.hpp"
#include "diff/fields.hpp"
#include "diff/predict.hpp"
#include "kinds/normalize.hpp"
#include "kinds/workloads.hpp"
#include "manifest/reader.hpp"
#include "object/depends_on.hpp"
#include "object/other_tools.hpp"

namespace davit::compat {
namespace {

constexpr std::string_view version_infix = "-ver-";

Matcher of_kind(KindName kind) {
  return [kind](const Object& object) { return object.is(kind); };
}

// Exactly the places that kapp rewrites: one more would change a pod template when an app is taken over.
RuleList<NameReference> usual_references(bool to_secrets) {
  const std::string word = to_secrets ? "secret" : "configMap";
  RuleList<NameReference> found;
  const auto add = [&](KindName kind, const std::vector<std::string>& parts, const char* key = "name") {
    found.push_back({of_kind(kind), {field_path(join(parts, "")), key}});
  };
  for (const KindName kind : {kinds::pod, kinds::deployment, kinds::replica_set, kinds::stateful_set, kinds::daemon_set,
                              kinds::job, kinds::cron_job}) {
    const std::string spec = kinds::pod_spec_path(make_id(kind, "", ""));
    add(kind, {spec, ".volumes[].", word}, to_secrets ? "secretName" : "name");
    add(kind, {spec, ".volumes[].projected.sources[].", word});
    if (to_secrets) add(kind, {spec, ".imagePullSecrets[]"});
    if (kind.kind == kinds::pod.kind) continue;
    for (const char* list : {".containers[]", ".initContainers[]"}) {
      add(kind, {spec, list, ".env[].valueFrom.", word, "KeyRef"});
      add(kind, {spec, list, ".envFrom[].", word, "Ref"});
    }
  }
  constexpr KindName app{"kappctrl.k14s.io", "App"};
  constexpr KindName install{"packaging.carvel.dev", "PackageInstall"};
  constexpr KindName repository{"packaging.carvel.dev", "PackageRepository"};
  for (const char* list : {"ytt.inline.pathsFrom", "ytt.valuesFrom", "helmTemplate.valuesFrom", "cue.valuesFrom"}) {
    add(app, {"spec.template[].", list, "[].", word, "Ref"});
  }
  for (const auto& [kind, fetch] : {std::pair{app, "spec.fetch[]."}, {repository, "spec.fetch."}}) {
    add(kind, {fetch, "inline.pathsFrom[].", word, "Ref"});
    if (!to_secrets) continue;
    for (const char* source : {"imgpkgBundle", "image", "http", "git", "helmChart.repository"}) {
      add(kind, {fetch, source, ".secretRef"});
    }
  }
  if (!to_secrets) return found;
  for (const char* list : {"secrets[]", "imagePullSecrets[]"}) add(kinds::service_account, {list});
  for (const char* scheme : {"pgp", "age"}) add(app, {"spec.template[].sops.", scheme, ".privateKeysSecretRef"});
  for (const KindName kind : {app, install}) add(kind, {"spec.cluster.kubeconfigSecretRef"});
  add(install, {"spec.values[].secretRef"});
  return found;
}

bool agrees(const Json& reference, const Object& target) {
  const auto fits = [&](const char* key, const std::string& value) {
    return text_at(reference, key).empty() || text_at(reference, key) == value;
  };
  return fits("namespace", target.id().ns) && fits("kind", target.id().kind) &&
         fits("apiVersion", target.api_version());
}

Object renamed(Object manifest, const std::string& name) {
  manifest.edit([&](Json& body) { body["metadata"]["name"] = name; });
  return manifest;
}

class Versions {
 public:
  Versions(plan::DesiredState& want, const plan::ClusterState& cluster, const Config& config)
      : want_(want), cluster_(cluster), templates_(config.templates), written_(want.manifests()) {
    templates_.push_back({of_kind(kinds::config_map), usual_references(false)});
    templates_.push_back({of_kind(kinds::secret), usual_references(true)});
    for (std::size_t i = 0; i < written_.size(); ++i) {
      if (is_versioned(written_[i])) by_name_.emplace(written_[i].id().name, i);
    }
    for (const auto& [id, entry] : cluster.inventory) note_existing(id);
  }

  void run() && {
    for (std::size_t i = 0; i < written_.size(); ++i) resolve(i);
    append(want_.objects, std::move(added_));
  }

 private:
  void note_existing(const ObjectId& id) {
    const Object* live = cluster_.find(id);
    const std::size_t infix = id.name.rfind(version_infix);
    if (live == nullptr || infix == std::string::npos || !is_versioned(*live)) return;
    const long long number = parse_integer(id.name.substr(infix + version_infix.size())).value_or(0);
    const bool ours = live->label(app_label) == cluster_.app_id || cluster_.previous_owners.contains(id);
    if (ours && number > 0 && number < std::numeric_limits<int>::max()) {
      existing_[{id.group, id.kind, id.ns, id.name.substr(0, infix)}][number] = live;
    }
  }

  // An object's version depends on the versions that it names, so those come first. In a loop, one keeps its plain
  // name.
  const std::string& resolve(std::size_t index) {
    if (begun_.insert(index).second) {
      rewrite_references(index);
      if (is_versioned(written_[index])) choose_version(index);
    }
    return want_.objects[index].manifest.id().name;
  }

  // One in the referrer's own namespace is preferred.
  std::optional<std::string> current_name(const std::string& name, const std::string& ns, const Matcher& fits) {
    std::optional<std::size_t> best;
    for (auto [each, end] = by_name_.equal_range(name); each != end; ++each) {
      if (fits(written_[each->second]) && (!best || written_[each->second].id().ns == ns)) best = each->second;
    }
    return best ? std::optional(resolve(*best)) : std::nullopt;
  }

  void rewrite_references(std::size_t index) {
    const Object& referrer = written_[index];
    std::vector<std::pair<FieldPath, std::string>> edits;
    for (const auto& rule : templates_) {
      for (const auto& [matches, reference] : rule.rule) {
        for (const FieldPath& place :
             matches(referrer) ? expand(referrer.body(), reference.path) : std::vector<FieldPath>{}) {
          const Json& map = value_at(referrer.body(), place);
          const auto fits = [&](const Object& target) { return rule.matches(target) && agrees(map, target); };
          if (const auto name = current_name(text_of(member(map, reference.name_key)), referrer.id().ns, fits)) {
            edits.emplace_back(place / reference.name_key, *name);
          }
        }
      }
    }
    for (const auto& [key, value] : rewritten_annotations(referrer)) {
      edits.emplace_back(field_path("metadata.annotations") / key, value);
    }
    if (edits.empty()) return;
    want_.objects[index].manifest.edit([&](Json& body) {
      for (const auto& [field, value] : edits) set_field(body, field, value);
    });
  }

  std::map<std::string, std::string> rewritten_annotations(const Object& referrer) {
    std::map<std::string, std::string> rewritten;
    for (const auto& [key, text] : kapp_annotations(referrer, "versioned-explicit-ref")) {
      Json reference = manifest::read_value(text);
      if (text_at(reference, "name").empty() || text_at(reference, "kind").empty()) {
        want_.findings.error(plan::Code::invalid_manifest, referrer, "cannot read its annotation " + key,
                             "It holds YAML with an apiVersion, a kind and a name.");
      } else if (const auto name = current_name(text_at(reference, "name"), referrer.id().ns,
                                                [&](const Object& target) { return agrees(reference, target); })) {
        reference["name"] = *name;
        rewritten[key] = to_json(reference);
      }
    }
    const std::vector<ObjectId> declared = declared_dependencies(referrer);
    std::vector<ObjectId> targets = declared;
    for (ObjectId& id : targets) {
      id.name = current_name(id.name, id.ns, [&](const Object& target) { return target.id() == id; }).value_or(id.name);
    }
    if (targets != declared) rewritten[std::string(depends_on_annotation)] = format_depends_on(targets);
    return rewritten;
  }

  static bool is_same(const Object& live, const Object& manifest) {
    if (!marks_of(live).digest.empty()) return marks_of(live).digest == digest_of(manifest.body());
    const auto same_keys = [&](const char* map) {
      return at(live.body(), map).size() == at(manifest.body(), map).size();
    };
    return same_keys("data") && same_keys("binaryData") &&
           diff::changes(live, diff::predict(live, manifest), manifest).empty();
  }

  void choose_version(std::size_t index) {
    Object& manifest = want_.objects[index].manifest;
    const ObjectId plain = manifest.id();
    const std::map<long long, const Object*>& existing = existing_[plain];
    const auto name_of = [&](long long number) { return fmt::format("{}{}{}", plain.name, version_infix, number); };
    const bool untouched = !want_.objects[index].policy.is_written();
    long long number = existing.empty() ? 1 : existing.rbegin()->first;
    if (!existing.empty() && !untouched && !is_same(*existing.rbegin()->second, renamed(manifest, name_of(number)))) {
      ++number;
    }
    if (kapp_annotation(manifest, "versioned-keep-original") != nullptr) added_.push_back(want_.objects[index]);
    manifest = renamed(manifest, name_of(number));

    // kapp keeps this many besides a new one, and prunes one more at the next deploy. Not doing so keeps that plan
    // empty.
    long long room = untouched ? std::ssize(existing) : versions_to_keep(manifest);
    std::for_each(existing.rbegin(), existing.rend(), [&](const auto& version) {
      if (version.first != number && room-- > 0) keep(*version.second);
    });
  }

  long long versions_to_keep(const Object& manifest) {
    const std::string* text = kapp_annotation(manifest, "num-versions");
    const long long count = text == nullptr ? 5 : parse_integer(*text).value_or(0);
    if (count < 1) {
      want_.findings.error(plan::Code::invalid_manifest, manifest,
                           "kapp.k14s.io/num-versions must be a number of 1 or more");
    }
    return count;
  }

  // One that is still kapp's is taken over as it stands, which rids it of kapp's copy.
  void keep(const Object& live) {
    want_.retained.insert(live.id());
    if (!cluster_.previous_owners.contains(live.id()) || !(live.is(kinds::config_map) || live.is(kinds::secret)))
      return;
    Object manifest = live;
    manifest.edit([](Json& body) {
      for (const std::string& key : bookkeeping_annotations()) body["metadata"]["annotations"].erase(key);
    });
    added_.push_back({kinds::normalize(std::move(manifest)).manifest});
  }

  plan::DesiredState& want_;
  const plan::ClusterState& cluster_;

  RuleList<RuleList<NameReference>> templates_;
  Objects written_;  // The manifests as they came.
  std::set<std::size_t> begun_;
  std::multimap<std::string, std::size_t> by_name_;
  std::map<ObjectId, std::map<long long, const Object*>> existing_;  // By their plain name, and number.
  std::vector<plan::Desired> added_;
};

}  // namespace

bool is_versioned(const Object& object) { return kapp_annotation(object, "versioned") != nullptr; }

void name_versions(plan::DesiredState& want, const plan::ClusterState& cluster, const Config& config) {
  if (std::ranges::any_of(want.objects, is_versioned, &plan::Desired::manifest)) Versions(want, cluster, config).run();
}

}  // namespace davit::compat
