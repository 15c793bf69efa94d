#include "compat/policies.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "compat/helm/hooks.hpp"
#include "compat/kapp/filters.hpp"
#include "compat/kapp/labels.hpp"
#include "compat/kapp/versioned_objects.hpp"
#include "compat/policy_readers.hpp"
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

void read_hook(plan::Desired& desired, plan::DesiredState& want) {
  const Object& manifest = desired.manifest;
  if (is_skipped_by_argo(manifest)) {
    desired.policy.manage = plan::Manage::leave;
    return;
  }
  desired.policy.hook = hook_in(manifest);
  if (!desired.policy.hook || want.options.goal != plan::Goal::deploy) return;
  const auto warn = [&](const std::string& message) {
    want.findings.warn(plan::Code::no_effect, manifest, message, "docs/hooks.md lists what there is.");
  };
  if (desired.policy.hook->events.empty()) warn("it is a hook for no event that there is, so it never runs");
  if (const std::string_view weight = trim(manifest.annotation("helm.sh/hook-weight"));
      !weight.empty() && !parse_integer(weight))
    warn("its helm.sh/hook-weight is not a whole number, and counts as 0");
  for (const char* key : {"helm.sh/hook-delete-policy", "argocd.argoproj.io/hook-delete-policy"}) {
    for (const std::string& word : listed_words(manifest.annotation(key))) {
      if (!is_among(replace_all(word, "-", ""), {"beforehookcreation", "hooksucceeded", "hookfailed"}))
        warn(fmt::format("{}: there is no policy \"{}\"", key, word));
    }
  }
}

void fill_policies(plan::DesiredState& want, const Config& config, const plan::ClusterState& cluster) {
  const auto add_leaving = [&](const ObjectId& id) {
    const Object* live = cluster.find(id);
    if (live != nullptr)
      fill_policy(want.leaving[id], *live, {want.options, want.settings, config, want.findings, true});
  };
  std::set<ObjectId> done = want.retained;
  for (plan::Desired& each : want.objects) {
    if (want.options.applies_documents()) {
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

std::optional<plan::Hook> hook_in(const Object& object) {
  if (object.annotations().empty()) return std::nullopt;
  const std::optional<plan::Hook> of_argo = argo_hook_in(object);
  return of_argo ? of_argo : helm_hook_in(object);
}

void add_leaving_policy(const Object& live, plan::DesiredState& want) {
  fill_policy(want.leaving[live.id()] = {}, live, {want.options, want.settings, Config(), want.findings, true});
}

Translated translate(Objects documents, const plan::Options& options, plan::Settings remembered) {
  const bool deploying = options.goal == plan::Goal::deploy;
  plan::DesiredState want{.options = options, .settings = std::move(remembered)};
  const bool had_input = !documents.empty();
  Config config = extract_config(documents, want);
  extract_readiness_rules(documents, config, want);
  std::erase_if(documents, is_local_config);

  if (deploying && had_input && documents.empty() && !options.kapp.allow_empty) {
    want.findings.error(plan::Code::invalid_manifest, {.message = "the input holds no objects to deploy",
                                                       .hint = "To remove an app, use davit delete."});
  }
  want.objects.reserve(documents.size());
  for (Object& document : documents) {
    plan::Desired desired{std::move(document)};
    if (options.applies_documents()) read_hook(desired, want);
    read_exists_and_noop(desired);
    const bool is_hook_to_run = desired.policy.is_hook_of(
        options.goal == plan::Goal::delete_app ? plan::HookPhase::delete_app : options.hook_phase);
    if (deploying || !options.applies_documents() || is_hook_to_run) want.objects.push_back(std::move(desired));
  }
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
