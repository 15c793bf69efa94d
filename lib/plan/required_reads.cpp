#include "plan/required_reads.hpp"

#include "kinds/accounts.hpp"
#include "kinds/builtin.hpp"
#include "kinds/normalize.hpp"
#include "kinds/secrets.hpp"
#include "kinds/workloads.hpp"
#include "plan/autoscaling.hpp"
#include "plan/classify.hpp"
#include "plan/new_pods.hpp"

namespace davit::plan {
namespace {

void ask_about_accounts(Reads& reads, const Candidate& candidate, const ClusterState& cluster) {
  for (const kinds::AccountUse& use : kinds::accounts_named_by(candidate.object)) {
    if (use.implied || use.account.ns.empty() || cluster.sought.contains(use.account)) continue;
    reads.lookups.push_back({use.account, kinds::resource_of(kinds::service_account)});
  }
}

void ask_about_wanted(Reads& reads, const Candidate& candidate, const ClusterState& cluster) {
  const bool settled = !candidate.writes() && (!candidate.live || candidate.readiness_of(*candidate.live).ready());
  if (candidate.object.is(kinds::claim) && !settled) cluster.list(kinds::storage_class, "", true);
  if (!candidate.writes()) return;
  append(reads.lists, autoscalers_to_list(candidate, cluster.discovery));
  if (candidate.live && candidate.object.is(kinds::service_account) &&
      (!kinds::iam_links(candidate.object).empty() || !kinds::iam_links(*candidate.live).empty())) {
    reads.lists.push_back({kinds::resource_of(kinds::pod), {candidate.id().ns}, /*everywhere=*/false});
  }
  ask_about_accounts(reads, candidate, cluster);
}

void ask_about_leaving(Reads& reads, const Candidate& candidate, const Options& options, const ClusterState& cluster) {
  if (candidate.marks.adopted && !candidate.policy.on_orphan.removed_annotations.empty()) {
    reads.lists.push_back({kinds::resource_of(kinds::pod), {candidate.id().ns}, /*everywhere=*/false});
  }
  if (!candidate.deletes()) return;
  if (kinds::is_custom(candidate.id())) ask_about_accounts(reads, candidate, cluster);
  if (candidate.object.is(kinds::stateful_set)) {
    reads.lists.push_back({kinds::resource_of(kinds::claim), {candidate.id().ns}, /*everywhere=*/false});
  }
  const bool holds_others = candidate.object.is(kinds::name_space) || candidate.object.is(kinds::crd);
  if (holds_others && !options.delete_foreign) reads.contents.insert(candidate.id());
}

bool depends_on_other_reads(const Candidate& candidate, const ClusterState& cluster) {
  // A refusal may quote a Secret's old values, which can be masked only once they are known.
  if (!candidate.policy.fields.masked.empty()) return true;
  return candidate.live &&
         (candidate.takeover || kinds::holds_secrets(candidate.id()) || kinds::has_secret_fields(*candidate.live) ||
          (kinds::is_workload(candidate.id()) && candidate.live->is_partial()) ||
          !candidate.policy.fields.rebases.empty() || candidate.object.is(kinds::service_account) ||
          has(candidate.object.body(), "spec.replicas") || !autoscalers_to_list(candidate, cluster.discovery).empty());
}

void ask_for_dry_run(Reads& reads, const Candidate& candidate, const ClusterState& cluster) {
  const bool served = cluster.discovery.find(candidate.id().group_kind(), candidate.resource.version) != nullptr;
  const bool is_sent = candidate.policy.update != UpdateStrategy::skip || !candidate.live;
  if (served && is_sent) {
    (depends_on_other_reads(candidate, cluster) ? reads.later_dry_runs : reads.dry_runs).push_back(&candidate);
  }
  if (candidate.live && candidate.live->is_partial()) {
    reads.lookups.push_back({candidate.id(),
                             served ? candidate.resource : *cluster.discovery.preferred(candidate.id().group_kind()),
                             true});
  }
}

// Whoever else may depend on the accounts and RBAC that are about to go.
void ask_about_account_users(Reads& reads, const Draft& draft, const ClusterState& cluster) {
  std::set<std::string> namespaces;
  std::set<std::string> account_namespaces;
  bool roles = false;
  for (const Candidate& candidate : draft.candidates) {
    if (!candidate.deletes() || !kinds::is_identity(candidate.object)) continue;
    reads.caller = true;
    roles = roles || kinds::is_role(candidate.id());
    if (!candidate.id().ns.empty()) namespaces.insert(candidate.id().ns);
    if (candidate.object.is(kinds::service_account)) account_namespaces.insert(candidate.id().ns);
  }
  if (!reads.caller) return;
  for (const KindName kind : kinds::kinds_that_act_as_accounts()) {
    if (const ApiResource* resource = cluster.discovery.preferred(kind)) reads.lists.push_back({*resource, namespaces});
  }
  for (const GroupKind& kind : cluster.rest_of_stack.going->kinds_left_out) {
    if (const ApiResource* resource = cluster.discovery.preferred(kind)) reads.lists.push_back({*resource, namespaces});
  }
  if (roles) {
    reads.lists.push_back({kinds::resource_of(kinds::role_binding), namespaces});
    reads.lists.push_back({kinds::resource_of(kinds::cluster_role_binding), {}});
  }
  reads.lists.push_back({kinds::resource_of(kinds::pod), account_namespaces, /*everywhere=*/false});
}

}  // namespace

std::vector<Lookup> objects_to_read(const DesiredState& want, const ClusterState& cluster) {
  std::map<ObjectId, Lookup> lookups;
  // The order of deletion comes from what objects say about each other, and these two kinds say nothing.
  const auto leaving = [&](const ObjectId& id) {
    if (cluster.sought.contains(id) || lookups.contains(id)) return;
    if (const ApiResource* resource = cluster.discovery.preferred(id.group_kind())) {
      lookups[id] = {id, *resource, !id.is(kinds::secret) && !id.is(kinds::config_map)};
    }
  };
  for (const Desired& each : want.objects) {
    const Object& manifest = each.manifest;
    const ObjectId& id = manifest.id();
    if (cluster.sought.contains(id)) continue;
    const ApiResource* resource = cluster.discovery.find(id.group_kind(), version_of(manifest.api_version()));
    if (!want.options.applies_documents() || resource == nullptr) {
      leaving(id);
    } else {
      // Discovery tells that a CRD is served, which spares reading the largest objects of all.
      lookups[id] = {id, *resource, health::has_readiness(manifest) && !manifest.is(kinds::crd)};
    }
  }
  for (const auto& [id, entry] : cluster.inventory) {
    if (want.options.goal != Goal::run_hooks) leaving(id);
  }
  if (!cluster.record.exists && want.options.app.has_record()) leaving(kinds::namespace_id(want.options.app.ns));

  return values_of(std::move(lookups));
}

void ask_about_owners(const DesiredState& want, const ClusterState& cluster) {
  for (const Desired& each : want.objects) {
    const Object* live = want.options.applies_documents() ? cluster.find(each.manifest.id()) : nullptr;
    if (live == nullptr || live->label(app_label) == cluster.app_id) continue;
    if (app_named(marks_of(*live).owner).value_or(AppName{}).has_record()) cluster.record_of(marks_of(*live).owner);
  }
}

void ask_about(const Draft& draft, const ClusterState& cluster, const graph::Nodes& only) {
  Reads& reads = cluster.wanted;
  for (const Candidate& each : draft.candidates) {
    if (each.action == Action::create && each.object.is(kinds::name_space)) reads.new_namespaces.insert(each.id().name);
  }
  for (const Object& each : cluster.rest_of_stack.coming) {
    if (each.is(kinds::name_space)) reads.new_namespaces.insert(each.id().name);
  }
  for (graph::Node node = 0; node < draft.candidates.size(); ++node) {
    const Candidate& each = draft.candidates[node];
    if (!only.empty() && !std::ranges::binary_search(only, node)) continue;
    each.leaves() ? ask_about_leaving(reads, each, draft.options, cluster) : ask_about_wanted(reads, each, cluster);
    if (each.needs_dry_run) ask_for_dry_run(reads, each, cluster);
    if (each.writes() && !each.leaves()) ask_about_pods(each, draft.options, cluster);
  }
  if (only.empty()) ask_about_account_users(reads, draft, cluster);
  const Options& options = draft.options;
  if (only.empty() && options.goal == Goal::deploy && options.app.has_record() && !cluster.record.exists)
    cluster.namesakes_of(options.app);
  reads.administrator =
      !draft.options.preview && !cluster.is_administrator &&
      (std::ranges::any_of(draft.candidates, &Candidate::writes) || draft.findings.has(Code::forbidden));
  // A revision names the caller. Where one is sure to be written, asking now saves a round trip.
  const bool has_new_manifest = std::ranges::any_of(draft.candidates, [](const Candidate& each) {
    return each.action == Action::create || (each.writes() && each.manifest_changed);
  });
  reads.caller = reads.caller || (has_new_manifest && !options.preview && options.app.has_record() && !cluster.caller);
}

void refine(Draft& draft, const ClusterState& cluster) {
  for (Candidate& each : draft.candidates) {
    if (const Object* whole = each.live ? cluster.find(each.id()) : nullptr) each.live = *whole;
    if (!each.policy.is_shared || each.action != Action::take_over || !each.live ||
        cluster.rest_of_stack.moving_in.contains(each.id()) ||
        at(each.live->body(), "spec.versions") == at(each.object.body(), "spec.versions"))
      continue;
    each = left_to_others(each, draft);
    draft.inventory.erase(each.id());
  }
  note_autoscalers(draft, cluster);
}

}  // namespace davit::plan
