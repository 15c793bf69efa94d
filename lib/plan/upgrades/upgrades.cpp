#include "plan/upgrades/upgrades.hpp"

#include <ranges>

#include "plan/upgrades/rules.hpp"

namespace davit::plan {
namespace {

constexpr std::pair<KindName, UpgradeRule*> upgrade_rules[] = {
    {kinds::claim, claim_size},        {kinds::stateful_set, claim_templates}, {kinds::stateful_set, stuck_pods},
    {kinds::deployment, new_selector}, {kinds::crd, stored_versions},
};

// By the Deployment that left them.
std::map<ObjectId, Objects> left_replica_sets(const Inventory& inventory, const ClusterState& cluster) {
  std::map<ObjectId, Objects> left;
  for (const auto& [id, entry] : inventory) {
    const Object* live = entry.left_by.empty() ? nullptr : cluster.find(id);
    if (live != nullptr && live->uid() == entry.uid)
      left[make_id(kinds::deployment, id.ns, entry.left_by)].push_back(*live);
  }
  return left;
}

// Whatever becomes of the workload, a killed run's copy is dealt with first.
void finish_recreation(Upgraded& upgraded, const ClusterState& cluster) {
  Candidate& candidate = upgraded.candidate;
  Upgrade& upgrade = candidate.upgrade;
  const Copy* copy = find_in(cluster.copies, candidate.id());
  if (copy == nullptr || (*copy == Copy::stands_in && upgrade.keeps_pods())) return;
  upgrade.substeps.insert(
      upgrade.substeps.begin(),
      Substep{
          Substep::Kind::recreate, candidate.resource, {candidate.id()}, {}, "a run that was cut short began this"});
  upgrade.rights.merge(rights_for_recreation(candidate.id()));
}

bool may_be_upgraded(const Candidate& candidate) {
  return !candidate.policy.hook && !candidate.policy.filtered_out &&
         !is_among(candidate.action, std::array{Action::create, Action::skip, Action::unknown, Action::await});
}

// A Deployment that stays has dealt with its own. One that is released keeps its pods.
void drop_or_delete_left(Draft& draft, const ClusterState& cluster) {
  std::erase_if(draft.inventory, [&](const auto& each) {
    const Object* live = each.second.left_by.empty() ? nullptr : cluster.find(each.first);
    return !each.second.left_by.empty() &&
           (live != nullptr ? live->uid() != each.second.uid : cluster.known_absent(each.first));
  });
  if (draft.options.goal == Goal::run_hooks) return;
  for (const auto& [deployment, left] : left_replica_sets(draft.inventory, cluster)) {
    const auto found = std::ranges::find(draft.candidates, deployment, &Candidate::id);
    const bool has_step = found != draft.candidates.end();
    if (has_step ? !found->leaves() && found->action != Action::create : draft.inventory.contains(deployment)) continue;
    const bool is_released = has_step && found->leaves() && !found->deletes();
    for (const Object& each : left) {
      if (is_released) {
        draft.inventory.erase(each.id());
        continue;
      }
      Candidate& removal = draft.candidates.emplace_back(superseded(each, deployment, draft.options));
      // A Deployment that someone has deleted is made anew, and must not adopt what is about to go.
      std::swap(removal.upgrade.follows, removal.upgrade.precedes);
    }
  }
}

}  // namespace

std::map<std::size_t, Upgraded> find_upgrades(const Draft& draft, const ClusterState& cluster) {
  static const DryRun not_made{.error = {Reason::denied}};
  std::map<ObjectId, Objects> left = left_replica_sets(draft.inventory, cluster);
  std::map<std::size_t, Upgraded> all;
  for (std::size_t index = 0; index < draft.candidates.size(); ++index) {
    const Candidate& candidate = draft.candidates[index];
    const auto is_for_it = [&](const auto& rule) { return candidate.object.is(rule.first); };
    if (candidate.leaves() && cluster.copies.contains(candidate.id())) {
      finish_recreation(all[index] = {candidate}, cluster);
    } else if (std::ranges::any_of(upgrade_rules, is_for_it) && candidate.live && !candidate.live->is_partial() &&
               may_be_upgraded(candidate)) {
      const DryRun* dry_run = find_in(cluster.dry_runs, candidate.id());
      Upgrading upgrading{
          {candidate}, draft, cluster, *candidate.live, dry_run != nullptr ? *dry_run : not_made, left[candidate.id()]};
      for (const auto& rule : upgrade_rules | std::views::filter(is_for_it)) rule.second(upgrading);
      if (upgrading.is_gone() && !upgrading.outcome) upgrading.outcome = upgrading.after();
      finish_recreation(upgrading, cluster);
      all[index] = static_cast<Upgraded&&>(upgrading);
    }
  }
  return all;
}

void add_upgrades(Draft& draft, std::map<std::size_t, Upgraded> upgrades, ClusterState& cluster) {
  for (auto& [index, upgraded] : upgrades) {
    const ObjectId id = upgraded.candidate.id();
    if (upgraded.outcome) cluster.dry_runs[id] = {.applied = *upgraded.outcome};
    // The record says where to look before there is anything to find.
    if (upgraded.candidate.upgrade.keeps_pods()) draft.inventory[id].copied = true;
    for (const Objects& replica_sets : {objects_of(upgraded.superseded), upgraded.adopted}) {
      for (const Object& each : replica_sets) draft.inventory[each.id()] = {.uid = each.uid(), .left_by = id.name};
    }
    draft.candidates[index] = std::move(upgraded.candidate);
    append(draft.candidates, std::move(upgraded.superseded));
    append(draft.findings.all, std::move(upgraded.findings.all));
  }
  drop_or_delete_left(draft, cluster);
}

rbac::Grants rights_for_upgrades(const Object& manifest, const Options& options, bool may_be_replaced) {
  const ObjectId& id = manifest.id();
  rbac::Grants rights;
  if (id.is(kinds::stateful_set)) rights = rights_for_stuck_pods(id);
  if (id.is(kinds::stateful_set) && !list_at(manifest.body(), "spec.volumeClaimTemplates").empty())
    rights.merge(rights_for_claim_templates(id));
  if (id.is(kinds::deployment) && may_be_replaced) rights = rights_for_new_selector(id);
  if (id.is(kinds::crd) && options.migrates_stored_versions) rights = rights_for_stored_versions(manifest);
  return rights;
}

}  // namespace davit::plan
