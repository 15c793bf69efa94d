#include "plan/hooks.hpp"

#include <fmt/core.h>

#include "base/containers.hpp"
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

HookPhase phase_of(const DesiredState& want, const ClusterState& cluster) {
  if (!want.options.runs_hooks) return HookPhase::none;
  if (want.options.hook_phase != HookPhase::none) return want.options.hook_phase;
  if (want.options.goal == Goal::delete_app) return HookPhase::delete_app;
  return is_first_deploy(want.settings, cluster) ? HookPhase::install : HookPhase::upgrade;
}

bool holds_others(const Object& object) {
  return object.is(kinds::crd) || object.is(kinds::name_space) || object.is(kinds::claim) || object.is(kinds::volume);
}

void remember_stored_hooks(DesiredState& want, const ClusterState& cluster) {
  want.settings.hooks_ended.clear();
  if (want.options.kapp.is_partial()) return;
  std::set<std::string> names;
  for (const Desired& each : want.objects) {
    for (const Hook::Event& event : each.policy.hook.value_or(Hook{}).events) {
      if (runs_from_revision(event)) names.insert(name_of(event) + " " + each.manifest.id().str(each.manifest.id().ns));
    }
  }
  // That an older record says nothing of them is no reason to write it.
  if (!names.empty() || want.settings.stored_hooks || !cluster.record.exists) want.settings.stored_hooks = names;
}

// One object for all the documents that define a hook of one name.
Desired merged(const std::vector<Desired>& documents, HookPhase phase, const Settings& settings,
               const ClusterState& cluster) {
  std::map<Hook::Event, std::pair<const Desired*, Hook>> runs;
  const Desired* first = &documents.front();
  std::string digests;
  for (const Desired& each : documents) {
    const Hook hook = each.policy.hook.value_or(Hook{});
    if (hook.is_of_deploys()) first = &each;
    if (documents.size() > 1) digests += digest_of(each.manifest.body());
    for (const Hook::Event& event : hook.events) {
      if (event.first != phase || has_ended(event, settings)) continue;
      runs.try_emplace(event, &each, hook).first->second.second.events = {event};
    }
  }
  if (!runs.empty()) first = runs.begin()->second.first;
  Desired result = *first;
  Hook own = runs.empty() ? first->policy.hook.value_or(Hook{}) : runs.begin()->second.second;
  if (!digests.empty()) own.digest = digest_of(Json(digests));
  result.policy.hook = own;
  if (runs.empty()) {
    if (result.policy.is_written()) result.policy.manage = Manage::leave;
    return result;
  }
  for (const auto& [document, hook] : runs | std::views::values | std::views::drop(1)) {
    result.later_runs.push_back({hook, document == first ? std::nullopt : std::optional(document->manifest)});
  }
  // The app will not be there to have it. What is there already, and not the app's to replace, is used as it is.
  const Object* live = cluster.find(result.manifest.id());
  const bool is_adopted = live != nullptr && !runs_once(live->id()) && !cluster.previous_owners.contains(live->id()) &&
                          (marks_of(*live).adopted || !cluster.inventory.contains(live->id()));
  const bool stays = holds_others(result.manifest) || (own.asks_to_stay && !runs_once(result.manifest.id()));
  if (phase == HookPhase::delete_app && (stays || is_adopted)) result.policy.manage = Manage::create;
  return result;
}

bool has_run(const Candidate& hook, HookPhase phase, const ClusterState& cluster) {
  const auto entry = cluster.inventory.find(hook.id());
  if (phase == HookPhase::rollback) return entry == cluster.inventory.end() || !entry->second.finished.empty();
  if (!cluster.record.exists || entry == cluster.inventory.end()) return !cluster.record.exists;
  // A record of format 1 knows it as an ordinary object.
  const bool ran_as_object = entry->second.finished.empty() && cluster.record.last_succeeded && hook.live &&
                             marks_of(*hook.live).digest == hook.marks.digest;
  return entry->second.finished == hook.marks.digest || ran_as_object;
}

// Makes it run anew.
Candidate as_running(Candidate candidate, Hook hook) {
  const bool runs = runs_once(candidate.id());
  auto& otherwise = candidate.policy.health.otherwise;
  const bool has_end =
      runs || (candidate.id().group == "argoproj.io" && is_among(candidate.id().kind, {"Workflow", "AnalysisRun"}));
  if (has_end && std::holds_alternative<health::ByKind>(otherwise)) otherwise = health::Completion{};
  // One that stayed would not run again.
  hook.deleted_before = hook.deleted_before || runs || has(candidate.object.body(), "metadata.generateName");
  if (holds_others(candidate.object) || candidate.marks.adopted || candidate.policy.manage == Manage::create) {
    hook.deleted_before = hook.deleted_on_success = hook.deleted_on_failure = false;
  }
  const std::string note = name_of(hook);
  candidate.policy.hook = hook;
  candidate.policy.awaited = true;
  candidate.goes_with_app = hook.has(HookPhase::delete_app) && candidate.policy.manage != Manage::create;
  candidate.note = note;
  if (!candidate.live) {
    candidate.action = Action::create;
  } else if (runs && candidate.action != Action::create && !candidate.manifest_changed &&
             candidate.readiness_of(*candidate.live).state == health::Readiness::State::pending) {
    return {std::move(candidate), Action::update, note + ", still running from an earlier run"};
  } else if (candidate.action != Action::create && hook.deleted_before) {
    return {std::move(candidate), Action::replace, note};
  }
  return candidate;
}

}  // namespace

void choose_hooks(DesiredState& want, const ClusterState& cluster) {
  if (want.options.goal == Goal::deploy) remember_stored_hooks(want, cluster);
  std::map<ObjectId, std::vector<Desired>> hooks;
  for (const Desired& each : want.objects) {
    if (each.policy.hook) hooks[each.manifest.id()].push_back(each);
  }
  if (hooks.empty()) return;
  want.hook_phase = phase_of(want, cluster);
  // An ordinary object's name is its own for as long as the app is there.
  for (const Desired& each : want.objects) {
    const auto namesakes = each.policy.hook ? decltype(hooks)::node_type() : hooks.extract(each.manifest.id());
    if (!namesakes) continue;
    for (const Desired& other : namesakes.mapped()) {
      const Hook hook = other.policy.hook.value_or(Hook{});
      if (hook.events.contains({want.hook_phase, Hook::When::before}))
        want.hook_weights[each.manifest.id()] = hook.weight;
    }
  }
  for (Desired& each : std::exchange(want.objects, {})) {
    if (!each.policy.hook) {
      want.objects.push_back(std::move(each));
    } else if (const auto documents = hooks.extract(each.manifest.id())) {
      Desired hook = merged(documents.mapped(), want.hook_phase, want.settings, cluster);
      if (want.options.goal == Goal::deploy || hook.policy.is_written()) want.objects.push_back(std::move(hook));
    }
  }
}

bool hooks_are_due(const Draft& draft, const DesiredState& want, const ClusterState& cluster) {
  const auto is_of_phase = [&](const Candidate& each) { return each.policy.is_hook_of(want.hook_phase); };
  const auto is_news = [&](const Candidate& each) {
    if (is_of_phase(each)) return !has_run(each, want.hook_phase, cluster);
    return each.leaves() ? !each.is_other_tools_record() : changes_object(each, cluster, draft.options);
  };
  return depends_on_changes(want.hook_phase) && std::ranges::any_of(draft.candidates, is_of_phase) &&
         std::ranges::any_of(draft.candidates, is_news);
}

std::vector<Candidate> runs_of(const Candidate& candidate, const Desired& desired, Findings& findings) {
  const Hook hook = desired.policy.hook.value_or(Hook{});
  // Its outcome would be that of someone else's run.
  if (candidate.marks.adopted && runs_once(candidate.id()) && !hook.is_of_deploys()) {
    findings.error(Code::other_owner, candidate.object, "this hook cannot run: it exists, and is not the app's",
                   "Delete it, or give the hook another name.");
  }
  std::vector<Candidate> runs{as_running(candidate, hook)};
  if (holds_others(candidate.object) || candidate.marks.adopted || candidate.policy.manage == Manage::create)
    return runs;
  for (const LaterRun& later : desired.later_runs) {
    PlannedObject again{.object = later.manifest.value_or(candidate.object),
                        .resource = candidate.resource,
                        .policy = candidate.policy,
                        .marks = candidate.marks,
                        .is_later_run = true};
    runs.push_back(as_running({std::move(again)}, later.hook));
  }
  return runs;
}

bool has_ended(const Hook::Event& event, const Settings& settings) {
  return event.first == HookPhase::delete_app &&
         (settings.hooks_ended == "post-delete" || settings.hooks_ended == name_of(event));
}

bool runs_from_revision(const Hook::Event& event) {
  return event.first == HookPhase::rollback || event.first == HookPhase::delete_app || event.first == HookPhase::test;
}

bool runs_once(const ObjectId& id) { return id.is(kinds::job) || id.is(kinds::pod); }

std::string name_of(const Hook::Event& event) {
  constexpr std::array phases{"", "install", "upgrade", "rollback", "delete", "test", "SyncFail"};
  std::string phase = phases.at(static_cast<std::size_t>(event.first));
  if (event.first == HookPhase::test || event.first == HookPhase::failure) return phase;
  if (event.second == Hook::When::during) return "Sync";
  return (event.second == Hook::When::before ? "pre-" : "post-") + phase;
}

std::string name_of(const Hook& hook) {
  const Hook::Event& event = *hook.events.begin();
  if (!hook.is_of_argo || event.first == HookPhase::failure || event.second == Hook::When::during)
    return name_of(event) + " hook";
  return fmt::format("{}{} hook", event.second == Hook::When::before ? "Pre" : "Post",
                     event.first == HookPhase::delete_app ? "Delete" : "Sync");
}

}  // namespace davit::plan
