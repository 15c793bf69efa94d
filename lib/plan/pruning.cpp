#include "plan/pruning.hpp"

#include "base/text.hpp"
#include "object/other_tools.hpp"
#include "plan/hooks.hpp"
#include "plan/ownership.hpp"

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

// It stays in the inventory, so that a later run can deal with it.
void cannot_remove(const Object& named, const ApiError& error, const ClusterState& cluster, Draft& draft) {
  draft.inventory[named.id()] = entry_of(named.id(), cluster);
  if (draft.options.goal == Goal::deploy) {
    draft.findings.warn(Code::unreadable, named, "it left the manifests, but cannot be pruned now: " + error.message);
  } else {
    cannot_read(draft.findings, named, error);
  }
}

}  // namespace

void cannot_read(Findings& findings, const Object& object, const ApiError& error) {
  findings.error(error.is(Reason::denied) ? Code::forbidden : Code::unreadable, object,
                 "cannot read it: " + error.message, error.hint);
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

}  // namespace davit::plan
