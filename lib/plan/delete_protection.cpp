#include "plan/delete_protection.hpp"

#include "base/text.hpp"
#include "kinds/accounts.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/references.hpp"
#include "kinds/workloads.hpp"
#include "plan/foreign_objects.hpp"
#include "plan/identity_losses.hpp"

namespace davit::plan {
namespace {

using Reasons = std::map<ObjectId, std::string>;

Reasons system_namespaces(const Draft& draft, const ClusterState& /*cluster*/) {
  Reasons kept;
  for (const Candidate& each : draft.candidates) {
    if (kinds::is_system_namespace(each.id())) kept[each.id()] = "it is a system Namespace";
  }
  return kept;
}

Reasons identity_of_caller(const Draft& draft, const ClusterState& cluster) {
  Reasons kept;
  if (!cluster.caller || is_among("system:masters", cluster.caller->groups)) return kept;
  const IdentityLosses losses(draft.candidates, draft.inventory, cluster.related_objects);
  for (const graph::Node node : losses.of(*cluster.caller)) {
    kept[draft.candidates[node].id()] = "you act through it";
  }
  return kept;
}

Reasons identity_of_orphans(const Draft& draft, const ClusterState& /*cluster*/) {
  Reasons kept;
  const IdentityLosses losses(draft.candidates, {}, {});
  std::set<ObjectId> seen;
  for (const Candidate& each : draft.candidates) {
    if (!each.leaves() || each.deletes() || !kinds::is_custom(each.id())) continue;
    for (const kinds::AccountUse& use : kinds::accounts_named_by(each.object)) {
      if (!seen.insert(use.account).second) continue;
      for (const graph::Node node : losses.of(rbac::principal_of(use.account))) {
        kept.try_emplace(draft.candidates[node].id(), each.id().str() + ", which stays, acts through it");
      }
    }
  }
  return kept;
}

// A claim holds data, so it stays while something that stays names it.
Reasons claims_in_use(const Draft& draft, const ClusterState& /*cluster*/) {
  Reasons kept;
  for (const Candidate& each : draft.candidates) {
    if (each.leaves() || each.goes_with_app) continue;
    for (const kinds::Reference& reference : kinds::references(each.object)) {
      const ObjectId& target = reference.target;
      if (target.is(kinds::claim)) kept.try_emplace(target, each.id().str(target.ns) + " still names it");
    }
  }
  return kept;
}

// Helm deletes no hook with its release. Charts count on that for a claim, and for the password to what claims hold.
Reasons data_of_hooks(const Draft& draft, const ClusterState& /*cluster*/) {
  Reasons kept;
  if (draft.options.goal != Goal::delete_app || draft.options.delete_claims) return kept;
  const auto is_data_of_hook = [](const Candidate& each) {
    return !each.object.annotation("helm.sh/hook").empty() &&
           (each.object.is(kinds::claim) || each.object.is(kinds::volume));
  };
  const bool data_stays = std::ranges::any_of(draft.candidates, [&](const Candidate& each) {
    const bool leaves_claims = each.object.is(kinds::stateful_set) && !kinds::deletes_claims(each.object) &&
                               !list_at(each.object.body(), "spec.volumeClaimTemplates").empty();
    return is_data_of_hook(each) || leaves_claims || (each.object.is(kinds::claim) && !each.deletes());
  });
  for (const Candidate& each : draft.candidates) {
    if (is_data_of_hook(each)) kept[each.id()] = "it is a hook that holds data; --delete-claims deletes it";
    if (data_stays && each.object.is(kinds::secret) && contains(each.object.annotation("helm.sh/hook"), "-install"))
      kept[each.id()] = "it is a hook, and the data that stays may need it; --delete-claims deletes it";
  }
  return kept;
}

Reasons holders_of_what_stays(const Draft& draft, const ClusterState& /*cluster*/) {
  std::set<ObjectId> staying = draft.skipped;
  for (const auto& [id, entry] : draft.inventory) staying.insert(id);
  for (const Candidate& each : draft.candidates)
    if (each.deletes() || each.goes_with_app) staying.erase(each.id());
  Reasons kept;
  if (draft.options.goal == Goal::deploy) kept[kinds::namespace_id(draft.options.app.ns)] = "it holds the app's record";
  for (const ObjectId& id : staying) {
    const ApiResource* resource = draft.discovery.preferred(id.group_kind());
    if (resource == nullptr && !draft.discovery.unavailable().contains(id.group)) continue;
    kept.try_emplace(kinds::namespace_id(id.ns), "it holds " + id.str(id.ns) + ", which stays");
    if (resource != nullptr)
      kept.try_emplace(kinds::definition_id(*resource), "it holds " + id.str() + ", which stays");
  }
  return kept;
}

// Contents that are known to be others' are left to a check, and to a second look just before the delete.
Reasons holders_of_unseen_contents(const Draft& draft, const ClusterState& cluster) {
  Reasons kept;
  const ForeignObjects foreign(draft.candidates, cluster.app_id, cluster.discovery);
  for (const auto& [id, contents] : cluster.contents) {
    if (foreign.in(id, contents).empty()) kept[id] = foreign.reason_to_keep(id, contents);
  }
  return kept;
}

}  // namespace

Draft protect_from_deletion(Draft draft, const ClusterState& cluster) {
  if (std::ranges::none_of(draft.candidates, &Candidate::deletes)) return draft;
  // Each rule sees what those before it have kept.
  for (const auto rule : {system_namespaces, identity_of_caller, identity_of_orphans, claims_in_use, data_of_hooks,
                          holders_of_what_stays, holders_of_unseen_contents}) {
    const Reasons kept = rule(draft, cluster);
    for (Candidate& each : draft.candidates) {
      if (each.deletes() && kept.contains(each.id())) each.policy.keep_reason = kept.at(each.id());
    }
  }
  return draft;
}

}  // namespace davit::plan
