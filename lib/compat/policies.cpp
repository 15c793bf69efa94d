#include "compat/policies.hpp"

#include "compat/helm/hooks.hpp"
#include "compat/kapp/filters.hpp"
#include "compat/kapp/labels.hpp"
#include "compat/kapp/strategies.hpp"
#include "compat/kapp/versions.hpp"
#include "compat/readiness.hpp"

namespace davit::compat {
namespace {

void fill_policy(plan::Policy& policy, const Object& object, const Context& context) {
  read_strategies(policy, object, context);
  read_keep_marks(policy, object, context);
  read_wait_rules(policy, object, context);
  read_stated_rules(policy, object, context);
  read_change_rules(policy, object, context);
  read_sync_wave(policy, object, context);
}

void fill_policies(plan::DesiredState& want, const Config& config, const plan::ClusterState& cluster) {
  const auto add_leaving = [&](const ObjectId& id) {
    const Object* live = cluster.find(id);
    if (live != nullptr)
      fill_policy(want.leaving[id], *live, {want.options, want.settings, config, want.findings, true});
  };
  std::set<ObjectId> done = want.retained;
  for (plan::Desired& each : want.objects) {
    if (want.options.goal == plan::Goal::deploy) {
      fill_policy(each.policy, each.manifest, {want.options, want.settings, config, want.findings});
    } else if (each.policy.is_written()) {
      add_leaving(each.manifest.id());
    }
    done.insert(each.manifest.id());
  }
  for (const auto& [id, entry] : cluster.inventory) {
    if (!done.contains(id) && !cluster.is_other_tools_record(id)) add_leaving(id);
  }
}

}  // namespace

Translated translate(Objects documents, const plan::Options& options, plan::Settings remembered) {
  const bool deploying = options.goal == plan::Goal::deploy;
  plan::DesiredState want{.options = options, .settings = std::move(remembered)};
  const bool had_input = !documents.empty();
  Config config = extract_config(documents, want);
  extract_readiness_rules(documents, config, want);
  std::erase_if(documents, is_local_config);
  if (deploying) drop_other_hooks(documents, want.findings);
  if (deploying && had_input && documents.empty() && !options.kapp.allow_empty) {
    want.findings.error(plan::Code::invalid_manifest, {.message = "the input holds no objects to deploy",
                                                       .hint = "To remove an app, use davit delete."});
  }
  want.objects.reserve(documents.size());
  for (Object& document : documents) {
    plan::Desired& desired = want.objects.emplace_back(std::move(document));
    if (deploying) desired.policy.hook = hook_in(desired.manifest);
    read_exists_and_noop(desired);
  }
  if (deploying) read_argo_hooks(want);
  return {std::move(want), std::move(config)};
}

std::vector<plan::Lookup> objects_to_read_whole(const plan::DesiredState& want, const Config& config,
                                                const plan::ClusterState& cluster) {
  std::vector<plan::Lookup> lookups;
  const auto read_whole = [&](const ObjectId& id) {
    const Object* live = cluster.find(id);
    if (live != nullptr && live->is_partial())
      lookups.push_back({id, *cluster.discovery.preferred(id.group_kind()), true});
  };
  for (const plan::Desired& each : want.objects) {
    plan::Findings reported_later;
    if (!is_by_kind(waiting_policy(each.manifest, config, want.options, reported_later).health))
      read_whole(each.manifest.id());
  }
  for (const auto& [id, entry] : cluster.inventory) {
    const Object* live = cluster.find(id);
    if (live != nullptr && is_versioned(*live) && marks_of(*live).digest.empty()) read_whole(id);
  }
  return lookups;
}

plan::DesiredState resolve(plan::DesiredState want, const Config& config, const plan::ClusterState& cluster) {
  const bool deploying = want.options.goal == plan::Goal::deploy;
  if (deploying) add_labels(want, config, cluster.app_id);
  if (deploying) stamp_nonces(want, cluster);
  apply_filter(want, cluster);
  if (deploying) name_versions(want, cluster, config);
  fill_policies(want, config, cluster);
  apply_diff_filter(want, cluster);
  return want;
}

}  // namespace davit::compat
