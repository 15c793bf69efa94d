#include "plan/classify.hpp"

#include <fmt/core.h>

#include "kinds/builtin.hpp"
#include "kinds/webhooks.hpp"
#include "kinds/workloads.hpp"
#include "object/depends_on.hpp"
#include "object/other_tools.hpp"
#include "plan/hooks.hpp"
#include "plan/ownership.hpp"
#include "plan/pruning.hpp"

namespace davit::plan {
namespace {

Candidate of_own(PlannedObject planned, const Object& live, const Options& options, const ClusterState& cluster) {
  planned.marks.adopted = is_adopted(live, cluster);
  if (!planned.marks.adopted) {
    planned.hand_edits = hand_edits(live, planned.object);
    planned.fields_lost = !has_davits_fields(live);
  }
  if (options.revert_edits && !planned.hand_edits.empty()) {
    planned.takeover.kubectl = FromKubectl::hand_edits;
    planned.hand_edits.clear();
  } else if (is_as_recorded(planned, live, entry_of(live.id(), cluster))) {
    return {std::move(planned), Action::keep};
  }
  return {std::move(planned), Action::update, "", true};
}

Candidate of_previous_owner(PlannedObject planned, const Object& live, const PreviousOwner& owner) {
  planned.previous_owner = owner;
  planned.takeover.managers = managers_of_other_tools(live);
  std::vector<FieldPath>& ignored = planned.policy.fields.ignored;
  for (const std::string& key : bookkeeping_annotations()) ignored.push_back(field_path("metadata.annotations") / key);
  if (planned.object.label("app.kubernetes.io/managed-by").empty()) {
    ignored.push_back(field_path("metadata.labels") / "app.kubernetes.io/managed-by");
  }
  return {std::move(planned), Action::take_over, "from " + owner.from, true};
}

// Like Helm, davit leaves a CRD from crds/ alone unless the app made it. A takeover gets it if refine() finds it
// unchanged.
bool is_others_definition(const PlannedObject& planned, const Object& live, const Options& options,
                          const ClusterState& cluster) {
  if (!planned.policy.is_shared || cluster.rest_of_stack.moving_in.contains(live.id())) return false;
  return is_own(live, options.app, cluster) ? is_adopted(live, cluster) : !options.take_over;
}

Candidate of_existing(PlannedObject planned, const Object& live, const ClusterState& cluster, Draft& draft) {
  const Options& options = draft.options;
  if (is_others_definition(planned, live, options, cluster) && other_owner(live, options.app, cluster).empty())
    return left_to_others(std::move(planned), draft);
  // Someone may have upgraded it since.
  if (planned.policy.is_shared && is_own(live, options.app, cluster) &&
      (!planned.manifest_changed || options.repeats_revision))
    planned.policy.update = UpdateStrategy::skip;
  const bool takes_over = options.take_over && planned.policy.manage == Manage::apply;
  // Under the flag alone, nothing that holds data is replaced.
  const bool holds_data = live.is(kinds::claim) || live.is(kinds::volume);
  if (planned.policy.update == UpdateStrategy::update && (!holds_data || options.update == UpdateStrategy::skip)) {
    planned.policy.update = options.update;
  }
  if (is_own(live, options.app, cluster) && (!is_adopted(live, cluster) || !takes_over)) {
    return of_own(std::move(planned), live, options, cluster);
  }
  if (takes_over) planned.takeover.kubectl = FromKubectl::manifests;
  if (const auto owner = previous_owner_of(live.id(), cluster)) {
    const auto other = cluster.other_apps.find(marks_of(live).owner);
    const bool listed_as_adopted = other != cluster.other_apps.end() && other->second.inventory.contains(live.id()) &&
                                   other->second.inventory.at(live.id()).adopted;
    planned.marks.adopted = !takes_over && (marks_of(live).adopted || listed_as_adopted);
    return of_previous_owner(std::move(planned), live, *owner);
  }
  planned.marks.adopted = !takes_over;
  const std::string owner = other_owner(live, options.app, cluster);
  const bool has_moved = options.repeats_revision && !options.with_whole_stack && !draft.settings.stack.empty() &&
                         is_of_other_app(live, options.app, cluster);
  if (!owner.empty() && (planned.policy.is_shared || has_moved))
    return {std::move(planned), Action::skip, "it belongs to " + owner};
  if (!owner.empty())
    draft.findings.error(Code::other_owner, planned.object, "it belongs to " + owner,
                         hint_about_other_owner(live, options.app, cluster));
  return {std::move(planned), takes_over ? Action::take_over : Action::adopt, "", owner.empty()};
}

Candidate of_unreadable(PlannedObject planned, const ApiError& error, const DesiredState& want,
                        const ClusterState& cluster, Draft& draft) {
  const auto is_backend = [&](const Desired& each) { return kinds::is_about_backend_of(each.manifest, error.message); };
  if (error.is(Reason::webhook_down) && cluster.inventory.contains(planned.id()) &&
      std::ranges::any_of(want.objects, is_backend)) {
    return {std::move(planned), Action::update, "its conversion webhook is down", false, true};
  }
  if (draft.options.preview && error.is(Reason::denied))
    return {std::move(planned), Action::unknown, "you may not read it"};
  cannot_read(draft.findings, planned.object, error);
  return {std::move(planned), Action::create};
}

Candidate of_written(PlannedObject planned, const DesiredState& want, const ClusterState& cluster, Draft& draft) {
  const ObjectId id = planned.id();
  if (const auto error = cluster.unreadable.find(id); error != cluster.unreadable.end()) {
    return of_unreadable(std::move(planned), error->second, want, cluster, draft);
  }
  if (const Object* live = cluster.find_staying(id)) return of_existing(std::move(planned), *live, cluster, draft);
  if (planned.policy.manage == Manage::annotate) {
    draft.findings.error(Code::invalid_option, planned.object,
                         "--sa-annotation names it, but it is in neither the manifests nor the cluster",
                         "Check its name and namespace. An annotation is remembered until you pass NAME:KEY-.");
    return {std::move(planned), Action::create};
  }
  if (kinds::deletes_itself(planned.object) && draft.inventory[id].finished == planned.marks.digest) {
    planned.live.reset();
    return {std::move(planned), Action::keep};
  }
  if (planned.live) return {std::move(planned), Action::create, "the old one is still being deleted", false, true};
  return {std::move(planned), Action::create, "", draft.options.check_creates};
}

PlannedObject planned_object_of(const Desired& desired, const DesiredState& want, const ClusterState& cluster) {
  const Object& manifest = desired.manifest;
  PlannedObject planned{
      .object = manifest,
      .resource = *want.discovery.find(manifest.id().group_kind(), version_of(manifest.api_version())),
      .policy = desired.policy,
      .marks = {cluster.app_id, want.options.app.str(), digest_of(manifest.body())}};
  if (const auto& hook = desired.policy.hook; hook && !hook->digest.empty()) planned.marks.digest = hook->digest;
  FieldRules& rules = planned.policy.fields;
  std::vector<FieldPath> ignored_while_unchanged = rules.ignored;
  append(ignored_while_unchanged, planned.policy.ignored_drift);
  planned.rules_digest = digest_of(rules.rebases, ignored_while_unchanged);
  const Object* live = cluster.find(manifest.id());
  if (live == nullptr) return planned;
  planned.live = *live;
  // Undoing a rollout puts an earlier annotation back.
  const std::string& recorded = entry_of(manifest.id(), cluster).digest;
  planned.manifest_changed =
      marks_of(*live).digest != planned.marks.digest || (!recorded.empty() && recorded != planned.marks.digest);
  if (!planned.manifest_changed) {
    rules.ignored = std::move(ignored_while_unchanged);
    rules.respelling_ignored = kinds::is_custom(manifest.id());
  }
  return planned;
}

void add_idle_hook(PlannedObject planned, const DesiredState& want, const ClusterState& cluster, Draft& draft) {
  const bool is_of_deploys = planned.policy.hook && planned.policy.hook->is_of_deploys();
  // It counts as seen. Listing someone else's object would make it the app's to delete.
  const bool may_list = (is_of_deploys && !planned.live) || cluster.inventory.contains(planned.id()) ||
                        cluster.previous_owners.contains(planned.id());
  if (may_list && (want.hook_phase == HookPhase::install || want.hook_phase == HookPhase::upgrade)) {
    draft.inventory[planned.id()].finished = planned.marks.digest;
  }
  if (is_of_deploys || planned.policy.is_hook_of(want.hook_phase)) {
    draft.candidates.push_back({std::move(planned), Action::skip});
  } else {
    draft.other_hooks.push_back(std::move(planned));
  }
}

// Also enters it in the draft's inventory.
Candidate of_wanted(PlannedObject planned, const DesiredState& want, const ClusterState& cluster, Draft& draft) {
  const ObjectId id = planned.id();
  const Policy& policy = planned.policy;
  if (policy.manage == Manage::await && !planned.live && !policy.filtered_out)
    return {std::move(planned), Action::await};
  if (!policy.is_written()) return {std::move(planned), Action::skip};
  if (policy.manage == Manage::create) {
    planned.marks = {};
    return {std::move(planned), Action::create, "", draft.options.check_creates};
  }

  Candidate candidate = of_written(std::move(planned), want, cluster, draft);
  if (candidate.action == Action::skip || (candidate.policy.filtered_out && candidate.writes())) {
    if (!cluster.inventory.contains(id)) draft.inventory.erase(id);
    std::string note = candidate.action == Action::skip ? candidate.note : "";
    return {std::move(candidate), Action::skip, std::move(note)};
  }
  InventoryEntry& entry = draft.inventory[id];
  if (candidate.action != Action::unknown && !candidate.dry_run_impossible) entry.adopted = candidate.marks.adopted;
  if (candidate.action == Action::create) entry.finished.clear();
  if (cluster.record.exists && cluster.rest_of_stack.moving_in.contains(id)) entry.moved = true;
  // A rollback to the Helm release is to spare what else was there before.
  if (candidate.action == Action::take_over && !cluster.record.ever_succeeded && draft.options.take_over &&
      !cluster.rest_of_stack.moving_in.contains(id))
    entry.moved = true;
  return candidate;
}

void add_wanted(const Desired& desired, const DesiredState& want, const ClusterState& cluster, Draft& draft) {
  const ObjectId& id = desired.manifest.id();
  if (cluster.inventory.contains(id)) draft.inventory[id] = cluster.inventory.at(id);
  PlannedObject planned = planned_object_of(desired, want, cluster);
  if (desired.policy.hook && !desired.policy.is_hook_of(draft.hook_phase)) {
    add_idle_hook(std::move(planned), want, cluster, draft);
    return;
  }
  Candidate candidate = of_wanted(std::move(planned), want, cluster, draft);
  candidate.needs_dry_run = candidate.needs_dry_run && !desired.invalid;
  if (!desired.policy.hook || !desired.policy.is_written() || candidate.action == Action::unknown ||
      candidate.action == Action::skip) {
    draft.candidates.push_back(std::move(candidate));
    return;
  }
  // Nothing waits for a test, or for a hook on a failure, to be run again.
  if (draft.inventory.contains(id))
    draft.inventory[id].finished = draft.options.goal == Goal::run_hooks ? candidate.marks.digest : "";
  append(draft.candidates, runs_of(candidate, desired, draft.findings));
}

// An object may also depend on one of the `skipped`.
void check_depends_on(const Objects& objects, const std::set<ObjectId>& skipped, Findings& findings) {
  std::set<ObjectId> known = ids_of(objects);
  known.insert(skipped.begin(), skipped.end());
  for (const Object& object : objects) {
    const auto targets = parse_depends_on(object.annotation(depends_on_annotation));
    if (!targets) {
      findings.error(Code::invalid_manifest, object,
                     fmt::format("cannot read its annotation {}", depends_on_annotation),
                     "Write GROUP/namespaces/NAMESPACE/KIND/NAME or GROUP/KIND/NAME; the core group is empty.");
      continue;
    }
    for (const ObjectId& target : *targets) {
      if (target == object.id()) findings.error(Code::invalid_manifest, object, "it depends on itself");
      if (known.contains(target)) continue;
      findings.error(Code::invalid_manifest, object,
                     fmt::format("it depends on {}, which is not in the manifests", format_depends_on({target})));
    }
  }
}

}  // namespace

Candidate left_to_others(PlannedObject planned, Draft& draft) {
  draft.findings.add(Severity::note, Code::other_owner, planned.object,
                     "it is left as it is, since someone else has made or changed it");
  return {std::move(planned), Action::skip, "it is from crds/, and is someone else's"};
}

Draft classify(const DesiredState& want, const ClusterState& cluster) {
  Draft draft{.options = want.options,
              .settings = want.settings,
              .discovery = want.discovery,
              .skipped = want.skipped,
              .hook_phase = depends_on_changes(want.hook_phase) ? HookPhase::none : want.hook_phase,
              .findings = want.findings,
              .hook_weights = want.hook_weights};
  draft.candidates.reserve(want.objects.size());
  if (want.options.goal == Goal::run_hooks) draft.inventory = cluster.inventory;
  for (const Desired& each : want.objects) {
    if (want.options.applies_documents()) {
      add_wanted(each, want, cluster, draft);
    } else if (each.policy.is_written()) {
      add_leaving(each.manifest, want, cluster, draft);
    }
  }
  std::set<ObjectId> outside = want.skipped;
  outside.insert(want.options.owned_by_others.begin(), want.options.owned_by_others.end());
  if (want.options.goal == Goal::deploy) check_depends_on(want.manifests(), outside, draft.findings);
  if (want.options.goal != Goal::delete_objects) add_pruned(want, cluster, draft);
  drop_filtered_deletes(draft);
  return draft;
}

graph::Nodes add_due_hooks(Draft& draft, const DesiredState& want, const ClusterState& cluster) {
  draft.hook_phase = want.hook_phase;
  const auto is_due = [&](const auto& each) { return each.policy.is_hook_of(draft.hook_phase); };
  std::erase_if(draft.candidates, is_due);
  for (const Desired& each : want.objects | std::views::filter(is_due)) {
    draft.inventory.erase(each.manifest.id());
    add_wanted(each, want, cluster, draft);
  }
  std::ranges::stable_partition(draft.candidates, std::not_fn(&Candidate::leaves));
  drop_filtered_deletes(draft);
  graph::Nodes hooks;
  for (graph::Node node = 0; node < draft.candidates.size(); ++node) {
    if (is_due(draft.candidates[node])) hooks.push_back(node);
  }
  return hooks;
}

}  // namespace davit::plan
