// Claims grow and never shrink, and a StatefulSet's claims follow its claim templates, which the server will not
// change.
#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kinds/stateful_sets.hpp"
#include "object/quantity.hpp"
#include "plan/upgrades/rules.hpp"

namespace davit::plan {
namespace {

using kinds::requested_size;

// The stored copy is found through the record, and an adopted set is someone else's to delete.
bool may_follow_claim_templates(const Candidate& candidate, const Options& options) {
  return candidate.object.is(kinds::stateful_set) && candidate.needs_dry_run && candidate.live &&
         !candidate.marks.adopted && !candidate.policy.hook && options.app.has_record() &&
         kinds::differ_in_claim_values(candidate.object, *candidate.live);
}

void note_kept_size(Upgrading& upgrading, const std::string& what, const Json& kept, const Json& wanted) {
  upgrading.findings.warn(Code::volume_claims, upgrading.candidate.object,
                          fmt::format("{} keeps {} instead of going to {}, since a claim cannot shrink", what,
                                      bare_text(kept), bare_text(wanted)),
                          fmt::format("Write {} in the manifest.", bare_text(kept)));
}

// A new pod has to hold as much as the others, so the template keeps its size with the claims.
void keep_sizes(Upgrading& upgrading, std::span<const Object> claims) {
  upgrading.candidate.object.edit([&](Json& body) {
    for (Json& each : body["spec"]["volumeClaimTemplates"]) {
      const std::string name = text_at(each, "metadata.name");
      const Json& before = requested_size(kinds::claim_template(upgrading.live, name));
      const auto is_larger = [&](const Object& claim) {
        return kinds::is_claim_of(upgrading.live, each, claim) &&
               is_less(requested_size(each), kinds::kept_size(claim));
      };
      if (!is_less(requested_size(each), before) || std::ranges::none_of(claims, is_larger)) continue;
      note_kept_size(upgrading, "its claim template " + name, before, requested_size(each));
      each["spec"]["resources"]["requests"]["storage"] = before;
    }
  });
}

// Claims that get the same patch share a substep.
void add_claim_patch(Substeps& patches, const Object& claim, Json patch) {
  auto same = std::ranges::find(patches, patch, &Substep::body);
  if (same == patches.end()) {
    const std::string reason = join_filled({has(patch, "spec") ? "to " + bare_text(requested_size(patch)) : "",
                                            has(patch, "metadata.labels") ? "the template's labels" : "",
                                            has(patch, "metadata.annotations") ? "the template's annotations" : ""},
                                           ", ");
    same = patches.insert(same, {Substep::Kind::patch, kinds::resource_of(kinds::claim), {}, std::move(patch), reason});
  }
  same->objects.push_back(claim.id());
}

// Also for the claims that scaling down has left, since scaling up uses them again.
Substeps substeps_for_claims(Upgrading& upgrading, std::span<const Object> claims) {
  Substeps substeps;
  Substep wait{Substep::Kind::await_size, kinds::resource_of(kinds::claim), {}, {}, "until the volumes have grown"};
  std::vector<std::string> unbound;
  for (const Json& after : list_at(upgrading.candidate.object.body(), "spec.volumeClaimTemplates")) {
    const Json& before = kinds::claim_template(upgrading.live, text_at(after, "metadata.name"));
    for (const Object& claim : claims) {
      if (before.is_null() || claim.terminating() || !kinds::is_claim_of(upgrading.live, after, claim)) continue;
      Json patch = kinds::claim_patch(claim, upgrading.live, before, after);
      if (text_at(claim.body(), "status.phase") != "Bound") {
        if (has(patch, "spec") && patch.erase("spec") > 0) unbound.push_back(claim.id().name);
      } else if ((has(patch, "spec") || is_less(requested_size(before), requested_size(after))) &&
                 is_less(at(claim.body(), "status.capacity.storage"), requested_size(after))) {
        wait.objects.push_back(claim.id());
      }
      if (!patch.empty()) add_claim_patch(substeps, claim, std::move(patch));
    }
  }
  if (!unbound.empty()) {
    upgrading.findings.warn(Code::volume_claims, upgrading.candidate.object,
                            "a claim without a volume cannot grow, and keeps its size: " + some_of(unbound),
                            "After this deploy, delete the claim and its pod. The set then makes both anew.");
  }
  if (!wait.objects.empty() && upgrading.candidate.policy.awaited) substeps.push_back(std::move(wait));
  return substeps;
}

// The steps of this plan that let the class of a patched claim grow.
std::vector<Upgrade::Neighbour> classes_to_expand(const Upgrading& upgrading, std::span<const Object> claims,
                                                  const Substep& patch) {
  std::vector<Upgrade::Neighbour> found;
  for (const Candidate& each : upgrading.draft.candidates) {
    const auto is_of_class = [&](const Object& claim) {
      return text_at(claim.body(), "spec.storageClassName") == each.id().name && is_among(claim.id(), patch.objects);
    };
    if (each.object.is(kinds::storage_class) && each.writes() && !each.leaves() &&
        true_at(each.object.body(), "allowVolumeExpansion") && std::ranges::any_of(claims, is_of_class))
      found.push_back({each.id(), "it lets the claims grow"});
  }
  return found;
}

void check_claim_substeps(Upgrading& upgrading, std::span<const Object> claims, const Substeps& substeps) {
  for (const Substep& substep : substeps) {
    ApiError error = upgrading.refusal_of({substep});
    if (error.is(Reason::not_admitted) && contains(error.message, "must support resize")) {
      const std::vector<Upgrade::Neighbour> classes = classes_to_expand(upgrading, claims, substep);
      append(upgrading.candidate.upgrade.follows, classes);
      if (!classes.empty()) continue;
      error.message = split(error.message, ':').front() + " cannot grow: its StorageClass lacks allowVolumeExpansion";
      error.hint = "Set allowVolumeExpansion: true on the class, if its driver can do that. Or change the size back.";
    }
    if (error)
      upgrading.refuse(substep.resource.kind == kinds::claim.kind ? Code::volume_claims : Code::rejected, error);
  }
}

}  // namespace

std::vector<Candidate> without_claim_changes(const Draft& draft, const ClusterState& cluster) {
  std::vector<Candidate> found;
  for (const Candidate& each : draft.candidates) {
    const DryRun* dry_run = each.object.is(kinds::stateful_set) ? find_in(cluster.dry_runs, each.id()) : nullptr;
    if (dry_run == nullptr || dry_run->error.fields.empty() || !each.live ||
        !may_follow_claim_templates(each, draft.options))
      continue;
    found.emplace_back(each).object = kinds::with_claim_values(each.object, *each.live);
  }
  return found;
}

void note_claim_changes(Draft& draft, const std::map<ObjectId, DryRun>& first, ClusterState& cluster) {
  for (Candidate& each : draft.candidates) {
    if (first.empty() || !first.contains(each.id())) continue;
    DryRun& second = cluster.dry_runs.at(each.id());
    each.changes_claim_templates = !second.error;
    // Only the first has tried the whole manifest as a new object, as a replacement needs.
    if (second.error && each.policy.update != UpdateStrategy::update) second = first.at(each.id());
  }
}

void claim_templates(Upgrading& upgrading) {
  Candidate& candidate = upgrading.candidate;
  const bool is_unjudged = upgrading.is_gone() || upgrading.is_unjudged();
  if (!candidate.changes_claim_templates &&
      !(is_unjudged && may_follow_claim_templates(candidate, upgrading.draft.options)))
    return;
  candidate.policy.update = UpdateStrategy::update;
  const Listed claims = upgrading.cluster.list(kinds::claim, candidate.id().ns, true);
  if (claims.error && !upgrading.draft.options.preview) upgrading.refuse(Code::unreadable, claims.error);
  if (claims.error && upgrading.draft.options.preview)
    upgrading.findings.add(Severity::note, Code::not_checked, candidate.object, "its claims cannot be read");
  keep_sizes(upgrading, claims.objects);

  const Object& live = upgrading.live;
  const bool changes = kinds::differ_in_claim_values(candidate.object, live);
  const Object next = changes ? kinds::with_claim_values(live, candidate.object) : live;
  const Json spec = {{"volumeClaimTemplates", at(next.body(), "spec.volumeClaimTemplates")}};
  Object outcome = upgrading.after();
  outcome.edit([&](Json& body) { body["spec"].update(spec); });
  upgrading.outcome = std::move(outcome);
  if (!changes) return;

  Substeps substeps = substeps_for_claims(upgrading, claims.objects);
  append(substeps, upgrading.recreation(spec, "as it was, with the new claim templates"));
  if (claims.is_known) check_claim_substeps(upgrading, claims.objects, substeps);
  candidate.upgrade.substeps = std::move(substeps);
  candidate.upgrade.rights = rights_for_claim_templates(candidate.id());
  candidate.note = "around its pods, since a claim template cannot change in place";
}

void claim_size(Upgrading& upgrading) {
  Candidate& candidate = upgrading.candidate;
  const Json& kept = requested_size(upgrading.live.body());
  const Json wanted = requested_size(candidate.object.body());
  if (!upgrading.draft.options.repeats_revision || !candidate.needs_dry_run || !is_less(wanted, kept)) return;
  note_kept_size(upgrading, "it", kept, wanted);
  candidate.object.edit([&](Json& body) { body["spec"]["resources"]["requests"]["storage"] = kept; });
  // Any other refusal stands, and a claim that asks to be replaced is not replaced for its size.
  const auto is_of_size = [](const FieldError& each) { return each.field == "spec.resources.requests.storage"; };
  const ApiError& error = upgrading.dry_run.error;
  if (!error || (!error.fields.empty() && std::ranges::all_of(error.fields, is_of_size)))
    upgrading.outcome = candidate.predicted(upgrading.live);
}

rbac::Grants rights_for_claim_templates(const ObjectId& set) {
  rbac::Grants rights = rights_for_recreation(set);
  rbac::add_verbs(rights, kinds::resource_of(kinds::claim), {.ns = set.ns}, {"list", "patch"});
  return rights;
}

}  // namespace davit::plan
