// A version may leave a CRD only once no resource is stored in it, and status.storedVersions says so.
#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "plan/upgrades/rules.hpp"
#include "schema/pruning.hpp"

namespace davit::plan {
namespace {

// A refusal of the rewrite loses nothing, so a sample is enough to tell of a webhook or a schema that is in its way.
constexpr std::size_t most_tried_rewrites = 100;

bool converts_by_webhook(const Object& definition) {
  return text_at(definition.body(), "spec.conversion.strategy") == "Webhook";
}

bool is_served_by(const Object& definition, const std::string& version) {
  return true_at(kinds::version_named(definition, version), "served");
}

ApiResource resource_in(const Object& definition, const std::string& version) {
  const Json& spec = at(definition.body(), "spec");
  return {text_at(spec, "group"), version, text_at(spec, "names.kind"), text_at(spec, "names.plural"),
          text_at(spec, "scope") == "Namespaced"};
}

Listed resources_in(const Upgrading& upgrading, const std::string& version, bool whole) {
  return upgrading.cluster.list({.kind = kinds::defined_kind(upgrading.live), .whole = whole, .version = version});
}

// A read in one version hides the fields that its schema lacks, so the resources are read as they are stored.
void check_pruning(Upgrading& upgrading, const std::string& from, const std::string& target) {
  const Object& manifest = upgrading.candidate.object;
  const Json& schema = kinds::schema_of(manifest, target);
  if (schema::keeps_all_fields(kinds::schema_of(upgrading.live, from), schema)) return;
  if (!is_served_by(upgrading.live, from)) {
    upgrading.findings.error(
        Code::crd_upgrade, manifest,
        fmt::format("{} is not served, so there is no telling whether storing it as {} would prune a field", from,
                    target),
        fmt::format("First deploy a CRD that serves {}.", from));
    return;
  }
  const Listed listed = resources_in(upgrading, from, true);
  if (listed.error && !(upgrading.draft.options.preview && listed.error.is(Reason::denied)))
    upgrading.refuse(Code::unreadable, listed.error);
  std::vector<std::string> losses;
  for (const Object& each : listed.objects) {
    const std::set<std::string> fields = schema::pruned_fields(each.body(), schema);
    if (!fields.empty())
      losses.push_back(fmt::format("{} ({})", each.id().str(), some_of({fields.begin(), fields.end()})));
  }
  if (losses.empty()) return;
  upgrading.findings.error(Code::crd_upgrade, manifest,
                           fmt::format("storing its resources as {} would prune fields of {}", target, some_of(losses)),
                           fmt::format("Remove those fields from the resources, or give {} a place for them.", target));
}

// Empty if the cluster can convert to `target` as the new CRD would.
std::string lack_of_conversion(const Object& live, const Object& manifest, const std::string& target) {
  if (converts_by_webhook(manifest) && !converts_by_webhook(live)) return "its conversion webhook is not in use yet";
  if (converts_by_webhook(live) && !is_served_by(live, target))
    return "its webhook does not convert to " + target + " yet";
  return is_served_by(manifest, target) ? "" : target + " is not served";
}

// The manifest's versions, and the dropped ones beside them.
Json versions_meanwhile(const Object& live, const Object& manifest, const std::vector<std::string>& dropped) {
  Json versions = at(manifest.body(), "spec.versions");
  for (const std::string& name : dropped) versions.emplace_back(kinds::version_named(live, name))["storage"] = false;
  return versions;
}

void try_rewrites(Upgrading& upgrading, const std::string& target) {
  const Listed listed = resources_in(upgrading, target, false);
  if (listed.error && !upgrading.draft.options.preview) upgrading.refuse(Code::unreadable, listed.error);
  const Substep sample{Substep::Kind::patch, resource_in(upgrading.live, target),
                       mapped(listed.objects.first(std::min(listed.objects.size(), most_tried_rewrites)), &Object::id),
                       Json::object()};
  if (const ApiError error = upgrading.refusal_of({sample})) upgrading.refuse(Code::crd_upgrade, error);
}

}  // namespace

void stored_versions(Upgrading& upgrading) {
  Candidate& candidate = upgrading.candidate;
  const Object& live = upgrading.live;
  const Object& manifest = candidate.object;
  const std::vector<std::string> dropped = kinds::dropped_stored_versions(live, manifest);
  const auto is_of_status = [](const FieldError& each) { return each.field.starts_with("status.storedVersions"); };
  const FieldErrors& errors = upgrading.dry_run.error.fields;
  if (!upgrading.draft.options.migrates_stored_versions || !candidate.needs_dry_run || dropped.empty() ||
      (errors.empty() && !upgrading.is_unjudged()) || !std::ranges::all_of(errors, is_of_status))
    return;
  const std::string target = kinds::storage_version(manifest);
  Object outcome = candidate.predicted(live);
  outcome.edit([&](Json& body) { body["spec"]["versions"] = at(manifest.body(), "spec.versions"); });
  upgrading.outcome = std::move(outcome);
  candidate.upgrade.rights = rights_for_stored_versions(manifest);

  Substeps& substeps = candidate.upgrade.substeps;
  const bool is_in_place = kinds::storage_version(live) == target && is_served_by(live, target) &&
                           kinds::schema_of(live, target) == kinds::schema_of(manifest, target);
  if (!is_in_place) {
    Json patch;
    patch["spec"]["versions"] = versions_meanwhile(live, manifest, dropped);
    substeps.push_back({Substep::Kind::patch,
                        candidate.resource,
                        {live.id()},
                        std::move(patch),
                        fmt::format("to store {}, beside {}", target, join(dropped, ", "))});
    if (const ApiError error = upgrading.refusal_of(substeps)) upgrading.refuse(Code::crd_upgrade, error);
  }
  Json status;
  status["status"]["storedVersions"] = Json::array({target});
  substeps.push_back(
      {Substep::Kind::rewrite, resource_in(live, target), {}, {}, "unchanged, to store it as " + target});
  substeps.push_back({Substep::Kind::patch,
                      candidate.resource,
                      {live.id()},
                      std::move(status),
                      "status.storedVersions has only " + target,
                      "status"});

  if (const std::string lack = lack_of_conversion(live, manifest, target); !lack.empty()) {
    upgrading.findings.error(Code::crd_upgrade, manifest, "its resources cannot be migrated, since " + lack,
                             fmt::format("First deploy a CRD that serves both {} and {}.", dropped.front(), target));
    return;
  }
  // What a webhook makes of a resource is what every reader of the target version sees already.
  for (const std::string& from :
       converts_by_webhook(live) ? std::vector{target} : texts_at(live.body(), "status.storedVersions"))
    check_pruning(upgrading, from, target);
  if (is_in_place) try_rewrites(upgrading, target);
}

rbac::Grants rights_for_stored_versions(const Object& definition) {
  rbac::Grants rights;
  rbac::add_verbs(rights, resource_in(definition, ""), {}, {"list", "patch"});
  rights.insert(
      {"", {definition.id().group, kinds::resource_of(kinds::crd).plural + "/status", definition.id().name, "patch"}});
  return rights;
}

}  // namespace davit::plan
