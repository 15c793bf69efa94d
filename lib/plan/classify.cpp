#include "plan/classify.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kinds/webhooks.hpp"
#include "kinds/workloads.hpp"
#include "object/depends_on.hpp"
#include "object/field_managers.hpp"
#include "object/other_tools.hpp"
#include "plan/hooks.hpp"

namespace davit::plan {
namespace {

// A manifest that is not served may name its object by a group of the past, or with a slip of the pen.
bool may_be_skipped(const ObjectId& id, const DesiredState& want) {
  return std::ranges::any_of(want.skipped, [&](const ObjectId& skipped) {
    if (skipped.name != id.name || (skipped.ns != id.ns && !skipped.ns.empty() && !id.ns.empty())) return false;
    return lower(skipped.kind) == lower(id.kind) ||
           (skipped.group == id.group && want.discovery.preferred(skipped.group_kind()) == nullptr &&
            skipped.ns == id.ns);
  });
}

const InventoryEntry& entry_of(const ObjectId& id, const ClusterState& cluster) {
  static const InventoryEntry none;
  const auto found = cluster.inventory.find(id);
  return found == cluster.inventory.end() ? none : found->second;
}

bool is_adopted(const Object& live, const ClusterState& cluster) {
  return marks_of(live).adopted || entry_of(live.id(), cluster).adopted;
}

bool has_davits_fields(const Object& live) { return !applied_fields(live).empty(); }

bool is_own(const Object& live, const AppName& app, const ClusterState& cluster) {
  const Marks marks = marks_of(live);
  if (marks.owner == app.str() && has_davits_fields(live)) return true;
  if (!cluster.inventory.contains(live.id())) return false;
  const bool lost_marks = !marks.present() && other_tool(live).empty() && !cluster.previous_owners.contains(live.id());
  return marks.app_id == cluster.app_id || (lost_marks && entry_of(live.id(), cluster).uid == live.uid());
}

// Marks come along when an object is copied, so they are another app's only if its inventory confirms them.
bool is_of_other_app(const Object& live, const AppName& app, const ClusterState& cluster) {
  const Marks marks = marks_of(live);
  if (!marks.present() || marks.app_id == cluster.app_id || marks.owner == app.str()) return false;
  const auto other = cluster.other_apps.find(marks.owner);
  return other == cluster.other_apps.end() || !other->second.error.empty() ||
         (other->second.id == marks.app_id && other->second.inventory.contains(live.id()));
}

std::optional<PreviousOwner> previous_owner_of(const ObjectId& id, const ClusterState& cluster) {
  const auto found = cluster.previous_owners.find(id);
  return found == cluster.previous_owners.end() ? std::nullopt : std::optional(found->second);
}

void cannot_read(Findings& findings, const Object& object, const ApiError& error) {
  findings.error(error.is(Reason::denied) ? Code::forbidden : Code::unreadable, object,
                 "cannot read it: " + error.message, error.hint);
}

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

// Such as "the app shop/web"; empty if it is nobody's.
std::string other_owner(const Object& live, const AppName& app, const ClusterState& cluster) {
  const std::string tool = other_tool(live);
  return tool.empty() && is_of_other_app(live, app, cluster) ? "the app " + marks_of(live).owner : tool;
}

std::string hint_about_other_owner(const Object& live, const AppName& app, const ClusterState& cluster) {
  const std::string owner = marks_of(live).owner;
  if (!helm_release_of(live).empty()) return "--take-over makes a Helm release's objects the app's.";
  if (!other_tool(live).empty()) return "A kapp app is taken over by deploying under its name.";
  if (is_of_other_app(live, app, cluster) && owner.ends_with("/" + app.name))
    return "If that is this app, pass --app-namespace " + split(owner, '/').front() + ".";
  return "Leave it out of these manifests, or see \"Moving an object\" in docs/usage.md.";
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

PlannedObject target_of(const Desired& desired, const DesiredState& want, const ClusterState& cluster) {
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
  return candidate;
}

void add_wanted(const Desired& desired, const DesiredState& want, const ClusterState& cluster, Draft& draft) {
  const ObjectId& id = desired.manifest.id();
  if (cluster.inventory.contains(id)) draft.inventory[id] = cluster.inventory.at(id);
  PlannedObject planned = target_of(desired, want, cluster);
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

// It stays in the inventory, so that a later run can deal with it.
void cannot_remove(const Object& named, const ApiError& error, const ClusterState& cluster, Draft& draft) {
  draft.inventory[named.id()] = entry_of(named.id(), cluster);
  if (draft.options.goal == Goal::deploy) {
    draft.findings.warn(Code::unreadable, named, "it left the manifests, but cannot be pruned now: " + error.message);
  } else {
    cannot_read(draft.findings, named, error);
  }
}

void add_leaving(const Object& named, const DesiredState& want, const ClusterState& cluster, Draft& draft) {
  const ObjectId& id = named.id();
  const ApiResource* resource = cluster.discovery.preferred(id.group_kind());
  const Object* live = cluster.find(id);
  if (resource == nullptr && cluster.discovery.unavailable().contains(id.group)) {
    cannot_remove(named, {Reason::transient, "the API server for " + id.group + " does not answer"}, cluster, draft);
  } else if (cluster.unreadable.contains(id)) {
    cannot_remove(named, cluster.unreadable.at(id), cluster, draft);
  }
  if (resource == nullptr || live == nullptr || cluster.unreadable.contains(id)) return;

  const bool of_app = want.options.goal != Goal::delete_objects;
  PlannedObject planned{
      .object = *live,
      .resource = *resource,
      .policy = want.leaving.contains(id) ? want.leaving.at(id) : Policy{.awaited = want.options.wait},
      .marks = of_app ? marks_of(*live) : Marks{},
      .previous_owner = previous_owner_of(id, cluster)};
  if (of_app && live->label(app_label) != cluster.app_id && !planned.previous_owner) {
    draft.findings.warn(Code::other_owner, named, "it no longer carries this app's label, so it is left alone");
    return;
  }
  if (planned.previous_owner) planned.policy.on_orphan.removed_annotations = bookkeeping_annotations();
  planned.marks.adopted = of_app && is_adopted(*live, cluster);
  if (planned.marks.adopted && want.options.release == Release::none) planned.policy.keep_reason = "it was adopted";
  if (const auto keys = want.unset.find(id); planned.marks.adopted && keys != want.unset.end()) {
    planned.policy.keep_reason = "without " + join(keys->second, ", ");
    append(planned.policy.on_orphan.removed_annotations, keys->second);
  }
  draft.inventory[id] = entry_of(id, cluster);
  draft.inventory[id].finished.clear();
  draft.candidates.push_back({std::move(planned), Action::remove});
}

void add_pruned(const DesiredState& want, const ClusterState& cluster, Draft& draft) {
  // Two API groups can serve one object, and it may just have moved from one to the other.
  std::set<std::string> wanted_uids;
  for (const Candidate& each : draft.candidates) {
    if (each.live && !each.live->uid().empty()) wanted_uids.insert(each.live->uid());
  }
  for (const auto& [id, entry] : cluster.inventory) {
    if (draft.inventory.contains(id)) continue;
    const Object* live = cluster.find(id);
    // Under Helm, what a hook has made is no part of the release. Charts count on that for a password that is made
    // once.
    const bool is_made_by_hook = want.options.goal == Goal::deploy && live != nullptr && !runs_once(id) &&
                                 !live->annotation("helm.sh/hook").empty() &&
                                 live->annotation("argocd.argoproj.io/hook").empty();
    if (is_made_by_hook || !entry.left_by.empty() || want.retained.contains(id) || may_be_skipped(id, want) ||
        (entry.moved && want.options.repeats_revision && !want.options.with_whole_stack)) {
      draft.inventory[id] = entry;
    } else if (live == nullptr || !wanted_uids.contains(live->uid())) {
      add_leaving(Object(id), want, cluster, draft);
    }
  }
}

// Another tool's record stays with what is left out, since it is what finds that.
void drop_filtered_deletes(Draft& draft) {
  const auto is_left_out = [&](const Candidate& each) {
    const bool would_write =
        each.leaves() || (each.action == Action::skip && (each.policy.is_written() || !each.live) &&
                          (!each.policy.hook || each.policy.is_hook_of(draft.hook_phase)));
    return each.policy.filtered_out && would_write && !each.is_other_tools_record();
  };
  if (std::ranges::none_of(draft.candidates, is_left_out)) return;
  std::erase_if(draft.candidates, [&](const Candidate& each) {
    return each.leaves() && (each.is_other_tools_record() || is_left_out(each));
  });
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

void recover_app(const AppName& app, ClusterState& cluster) {
  for (const auto& [id, live] : cluster.live) {
    const Marks marks = marks_of(live);
    // A restore gives an object another manager. What a controller made with copied marks has an owner.
    const bool is_original = has_davits_fields(live) || !has(live.body(), "metadata.ownerReferences");
    if (!marks.present() || marks.owner != app.str() || !is_original) continue;
    if (cluster.inventory.empty()) cluster.app_id = marks.app_id;
    if (marks.app_id == cluster.app_id) cluster.inventory[id] = {};
  }
}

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
