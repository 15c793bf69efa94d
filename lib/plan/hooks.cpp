#include "plan/hooks.hpp"

#include <fmt/core.h>

#include "object/other_tools.hpp"
#include "plan/dry_run_results.hpp"

namespace davit::plan {
namespace {

bool is_first_deploy(const Settings& settings, const ClusterState& cluster) {
  const auto is_of_helm = [](const auto& entry) { return is_helm_record(entry.second); };
  if (!cluster.previous_owners.empty() || !settings.helm_releases.empty() ||
      std::ranges::any_of(cluster.live, is_of_helm)) {
    return false;
  }
  if (cluster.record.exists) return settings.kapp_label.empty() && !cluster.record.ever_succeeded;
  // Only its Namespace can be there before an app's first record. Anything more, and the record was lost.
  return std::ranges::all_of(cluster.inventory, [](const auto& entry) { return entry.first.is(kinds::name_space); });
}

bool has_run(const Candidate& hook, const ClusterState& cluster) {
  const auto entry = cluster.inventory.find(hook.id());
  if (!cluster.record.exists || entry == cluster.inventory.end()) return !cluster.record.exists;
  // A record of format 1 knows it as an ordinary object.
  const bool ran_as_object = entry->second.finished.empty() && cluster.record.last_succeeded && hook.live &&
                             marks_of(*hook.live).digest == hook.marks.digest;
  return entry->second.finished == hook.marks.digest || ran_as_object;
}

bool holds_others(const Object& object) {
  return object.is(kinds::crd) || object.is(kinds::name_space) || object.is(kinds::claim) || object.is(kinds::volume);
}

}  // namespace

void choose_hook_phase(DesiredState& want, const ClusterState& cluster) {
  const auto is_hook = [](const Desired& each) { return each.policy.hook.has_value(); };
  if (want.options.runs_hooks && std::ranges::any_of(want.objects, is_hook)) {
    want.hook_phase = is_first_deploy(want.settings, cluster) ? HookPhase::install : HookPhase::upgrade;
  }
  for (Desired& each : want.objects) {
    if (is_hook(each) && each.policy.is_written() && !each.policy.is_hook_of(want.hook_phase))
      each.policy.manage = Manage::leave;
  }
}

bool upgrade_hooks_are_due(const Draft& draft, const DesiredState& want, const ClusterState& cluster) {
  const auto is_upgrade_hook = [](const Candidate& each) { return each.policy.is_hook_of(HookPhase::upgrade); };
  const auto is_news = [&](const Candidate& each) {
    if (is_upgrade_hook(each)) return !has_run(each, cluster);
    return each.leaves() ? !each.is_other_tools_record() : changes_object(each, cluster, draft.options);
  };
  return want.hook_phase == HookPhase::upgrade && std::ranges::any_of(draft.candidates, is_upgrade_hook) &&
         std::ranges::any_of(draft.candidates, is_news);
}

Candidate as_running_hook(Candidate candidate, Hook hook, HookPhase phase) {
  const bool runs = candidate.object.is(kinds::job) || candidate.object.is(kinds::pod);
  auto& otherwise = candidate.policy.health.otherwise;
  if (runs && std::holds_alternative<health::ByKind>(otherwise)) otherwise = health::Completion{};
  // One that stayed would not run again.
  hook.deleted_before = hook.deleted_before || runs;
  if (holds_others(candidate.object) || candidate.marks.adopted) {
    hook.deleted_before = hook.deleted_on_success = hook.deleted_on_failure = false;
  }
  candidate.policy.hook = hook;
  candidate.policy.awaited = true;
  candidate.note = hook_name(hook, phase);
  if (!candidate.live) {
    candidate.action = Action::create;
  } else if (runs && candidate.action != Action::create && !candidate.manifest_changed &&
             candidate.readiness_of(*candidate.live).state == health::Readiness::State::pending) {
    return {std::move(candidate), Action::update, hook_name(hook, phase) + ", still running from an earlier deploy"};
  } else if (candidate.action != Action::create && hook.deleted_before) {
    return {std::move(candidate), Action::replace, hook_name(hook, phase)};
  }
  return candidate;
}

std::string hook_name(const Hook& hook, HookPhase phase) {
  return fmt::format("{}-{} hook", hook.when(phase) == Hook::When::before ? "pre" : "post",
                     phase == HookPhase::install ? "install" : "upgrade");
}

}  // namespace davit::plan
