#include "plan/required_reads.hpp"

#include <algorithm>

#include "health/readiness.hpp"
#include "kinds/accounts.hpp"
#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "plan/autoscaling.hpp"

namespace davit::plan {
namespace {

void ask_about_accounts(RequiredReads& asked, const Step& step, const ClusterState& cluster) {
  for (const kinds::AccountUse& use : kinds::accounts_named_by(step.object)) {
    if (use.implied || use.account.ns.empty() || cluster.sought.contains(use.account)) continue;
    asked.lookups.push_back({use.account, kinds::resource_of(kinds::service_account)});
  }
}

void ask_about_wanted(RequiredReads& asked, const Step& step, const ClusterState& cluster) {
  const bool settled = !step.writes() && (!step.live || step.readiness_of(*step.live).ready());
  if (step.object.is(kinds::claim) && !settled) asked.storage_classes = true;
  if (!step.writes()) return;
  std::ranges::move(autoscaler_censuses(step, cluster.discovery), std::back_inserter(asked.related_objects));
  if (step.live && step.object.is(kinds::service_account) &&
      (!kinds::iam_links(step.object).empty() || !kinds::iam_links(*step.live).empty())) {
    asked.related_objects.push_back({kinds::resource_of(kinds::pod), {step.id().ns}, /*everywhere=*/false});
  }
  ask_about_accounts(asked, step, cluster);
}

bool depends_on_answers(const Step& step, const ClusterState& cluster) {
  return step.live &&
         (step.claims() || !step.policy.fields.rebases.empty() || step.object.is(kinds::service_account) ||
          has(step.object.body(), "spec.replicas") || !autoscaler_censuses(step, cluster.discovery).empty());
}

void ask_to_check(RequiredReads& asked, const Step& step, graph::Node node, const ClusterState& cluster,
                  bool in_new_namespace) {
  const bool served = cluster.discovery.find(step.id().group_kind(), step.resource.version) != nullptr;
  const bool is_sent = step.policy.update != UpdateStrategy::skip || !step.live;
  if (served && is_sent && !in_new_namespace) {
    (depends_on_answers(step, cluster) ? asked.later_dry_runs : asked.dry_runs).push_back(node);
  }
  if (step.live && step.live->is_partial()) {
    asked.lookups.push_back(
        {step.id(), served ? step.resource : *cluster.discovery.preferred(step.id().group_kind()), true});
  }
}

// Whoever else may depend on the accounts and RBAC that are about to go.
void ask_about_bystanders(RequiredReads& asked, const Plan& draft, const ClusterState& cluster) {
  std::set<std::string> namespaces;
  std::set<std::string> account_namespaces;
  bool roles = false;
  for (const Step& step : draft.steps) {
    if (step.action != Action::remove || !kinds::is_identity(step.object)) continue;
    asked.caller = true;
    roles = roles || kinds::is_role(step.id());
    if (!step.id().ns.empty()) namespaces.insert(step.id().ns);
    if (step.object.is(kinds::service_account)) account_namespaces.insert(step.id().ns);
  }
  if (!asked.caller) return;
  for (const KindName kind : kinds::kinds_that_act_as_accounts()) {
    if (const ApiResource* resource = cluster.discovery.preferred(kind)) {
      asked.related_objects.push_back({*resource, namespaces});
    }
  }
  if (roles) {
    asked.related_objects.push_back({kinds::resource_of(kinds::role_binding), namespaces});
    asked.related_objects.push_back({kinds::resource_of(kinds::cluster_role_binding), {}});
  }
  asked.related_objects.push_back({kinds::resource_of(kinds::pod), account_namespaces, /*everywhere=*/false});
}

}  // namespace

std::vector<Lookup> first_lookups(const DesiredState& want, const ClusterState& cluster) {
  std::map<ObjectId, Lookup> lookups;
  // The order of deletion comes from what objects say about each other, and these two kinds say nothing.
  const auto leaving = [&](const ObjectId& id) {
    const ApiResource* resource = cluster.discovery.preferred(id.group_kind());
    if (resource != nullptr) {
      lookups.try_emplace(id, Lookup{id, *resource, !id.is(kinds::secret) && !id.is(kinds::config_map)});
    }
  };
  for (const Object& manifest : want.manifests) {
    const ObjectId& id = manifest.id();
    const ApiResource* resource = cluster.discovery.find(id.group_kind(), version_of(manifest.api_version()));
    if (want.options.goal != Goal::deploy || resource == nullptr) {
      leaving(id);
    } else {
      // Discovery tells that a CRD is served, which spares reading the largest objects of all.
      lookups[id] = {id, *resource, health::has_readiness(manifest) && !manifest.is(kinds::crd)};
    }
  }
  for (const auto& [id, entry] : cluster.inventory) leaving(id);
  if (!cluster.has_record && want.options.app.has_record()) leaving(kinds::namespace_id(want.options.app.ns));

  std::vector<Lookup> all;
  all.reserve(lookups.size());
  for (auto& [id, lookup] : lookups) all.push_back(std::move(lookup));
  return all;
}

RequiredReads required_reads(const Plan& draft, const ClusterState& cluster) {
  RequiredReads asked;
  std::set<std::string> new_namespaces;
  for (const Step& step : draft.steps) {
    if (step.action == Action::create && step.object.is(kinds::name_space)) new_namespaces.insert(step.id().name);
  }
  for (graph::Node node = 0; node < draft.steps.size(); ++node) {
    const Step& step = draft.steps[node];
    if (!step.leaves()) ask_about_wanted(asked, step, cluster);
    if (step.action == Action::remove && kinds::is_custom(step.id())) ask_about_accounts(asked, step, cluster);
    if (step.action == Action::remove && step.object.is(kinds::stateful_set)) {
      asked.related_objects.push_back({kinds::resource_of(kinds::claim), {step.id().ns}, /*everywhere=*/false});
    }
    if (!step.unset.empty()) {
      asked.related_objects.push_back({kinds::resource_of(kinds::pod), {step.id().ns}, /*everywhere=*/false});
    }
    if (step.check == Check::due) ask_to_check(asked, step, node, cluster, new_namespaces.contains(step.id().ns));
    const bool holds_others = step.object.is(kinds::name_space) || step.object.is(kinds::crd);
    if (step.action == Action::remove && holds_others && !draft.options.delete_foreign) asked.contents.push_back(node);
  }
  ask_about_bystanders(asked, draft, cluster);
  asked.administrator = !draft.options.preview && (draft.writes() || !draft.denials.empty());
  return asked;
}

}  // namespace davit::plan
