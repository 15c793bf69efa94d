#include "plan/dry_run_results.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "diff/predict.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/webhooks.hpp"
#include "kinds/workloads.hpp"

namespace davit::plan {
namespace {

// How a manifest allows a replacement. The spelling is kapp's.
constexpr std::string_view update_strategy_annotation = "kapp.k14s.io/update-strategy";

// Without `applied`, they are worked out locally.
std::vector<diff::Change> changes_of(const Candidate& candidate, const Object* applied = nullptr) {
  if (!candidate.live) return {};
  return diff::changes(*candidate.live, applied != nullptr ? *applied : candidate.predicted(*candidate.live),
                       candidate.object, candidate.policy.fields);
}

// Whether the manifest differs from the object where a rule of the Config says that this does not count. Such a value
// may well be new in every render.
bool differs_under_rule(const Candidate& candidate, const Object& live) {
  const FieldRules& rules = candidate.policy.fields;
  if (rules.ignored.empty() && rules.rebases.empty()) return false;
  const Object as_written(with_marks(candidate.object.body(), candidate.marks));
  return !diff::changes(live, diff::predict(live, as_written), candidate.object).empty();
}

Decision compared(const Candidate& candidate, Validation validation, std::vector<diff::Change> changes) {
  if (candidate.action != Action::update || !candidate.live || !changes.empty()) {
    return {Apply{candidate.action, validation, std::move(changes)}, candidate.note};
  }
  const auto write = [&](const char* why) { return Decision{Apply{Action::update, validation}, why}; };
  if (candidate.takeover.kubectl == FromKubectl::hand_edits) return write("takes back fields that were set by hand");
  if (!candidate.is_marked(*candidate.live)) return write("puts davit's marks back");
  if (candidate.manifest_changed && !differs_under_rule(candidate, *candidate.live)) {
    return write("its manifest has changed, to values that the cluster has already");
  }
  return {NoOp{}, candidate.note};
}

Decision skipped(const Candidate& candidate) {
  std::vector<diff::Change> changes = changes_of(candidate);
  if (!changes.empty()) return {NoOp{Action::skip, std::move(changes)}, "it asks not to be updated"};
  return {NoOp{candidate.action == Action::update ? Action::keep : Action::skip}, candidate.note};
}

Decision passed(const Candidate& candidate, const DryRun& dry_run) {
  std::vector<diff::Change> changes = changes_of(candidate, &dry_run.applied);
  if (candidate.policy.update == UpdateStrategy::replace && !changes.empty() && is_replaceable(candidate)) {
    return {Apply{Action::replace, Validation::passed, std::move(changes)}, "it asks to be replaced on any change",
            dry_run.replacement_error};
  }
  return compared(candidate, Validation::passed, std::move(changes));
}

Decision replaced(const Candidate& candidate, const DryRun& dry_run) {
  std::vector<diff::Change> changes = changes_of(candidate);
  // Admission may refuse every update, even one that changes nothing.
  if (changes.empty() && !candidate.manifest_changed && dry_run.error.fields.empty()) return {NoOp{}};
  return {Apply{Action::replace, Validation::not_needed, std::move(changes)}, dry_run.error.message,
          dry_run.replacement_error};
}

std::string hint_about_others_fields(const Candidate& candidate, const DryRun& dry_run) {
  const auto& [manager, paths] = *dry_run.in_the_way.begin();
  return fmt::format("The manifest is sound by itself, but clashes with what {} added to the object: {}.\n{}", manager,
                     some_of(paths),
                     candidate.is_hand_edit_by(manager) ? "--revert-edits removes that."
                                                        : "Remove that with kubectl edit, or set it in the manifest.");
}

std::string hint_about_replacing(const Candidate& candidate) {
  const Object& object = candidate.object;
  const bool holds_data = object.is(kinds::claim) || object.is(kinds::volume) || object.is(kinds::crd) ||
                          object.is(kinds::name_space) || (candidate.live && kinds::deletes_claims(*candidate.live));
  if (holds_data) {
    return "This cannot change in place. Change it back, or copy the data elsewhere first: deleting, renaming or "
           "replacing this object deletes its data.";
  }
  const std::string loss = kinds::is_custom(object.id()) ? ", with whatever its controller then cleans up," : "";
  if (!is_replaceable(candidate))
    return fmt::format(
        "This cannot change in place. Delete the object{} first, or give it a new name, which prunes the old one.",
        loss);
  const std::string pods = object.is(kinds::deployment)
                               ? "\nWhere both can run at once, the old pods serve until the new ones are ready."
                               : "";
  if (!object.source().file.empty() && object.source().line == 0) {
    return fmt::format(
        "This cannot change in place. To delete the object{} and create it anew, and any other like it, "
        "pass\n--apply-default-update-strategy {}{}",
        loss, name_of(UpdateStrategy::replace_if_immutable), pods);
  }
  return fmt::format(
      "This cannot change in place. To delete the object{} and create it anew, annotate it with\n{}: {}{}", loss,
      update_strategy_annotation, name_of(UpdateStrategy::replace_if_immutable), pods);
}

Decision refused(const Candidate& candidate, const DryRun& dry_run) {
  ApiError error = dry_run.error;
  if (!dry_run.field_errors.empty()) {
    error.fields = dry_run.field_errors;
  } else if (!dry_run.in_the_way.empty()) {
    error.hint = hint_about_others_fields(candidate, dry_run);
  } else if (error.is(Reason::immutable) && !error.fields.empty()) {
    error.hint = hint_about_replacing(candidate);
  }
  return {Apply{candidate.action}, candidate.note, error};
}

Decision without_dry_run(const Candidate& candidate) {
  if (candidate.action == Action::await) return {Await{}};
  if (!candidate.writes() || candidate.action == Action::unknown) return {NoOp{candidate.action}, candidate.note};
  return {Apply{candidate.action, candidate.dry_run_impossible ? Validation::deferred : Validation::not_needed},
          candidate.note};
}

}  // namespace

bool is_replaceable(const Candidate& candidate) {
  return (candidate.action == Action::update || candidate.previous_owner) && !candidate.marks.adopted &&
         !candidate.object.is(kinds::crd) && !candidate.object.is(kinds::name_space) && candidate.live &&
         !kinds::deletes_claims(*candidate.live);
}

Decision decide(const Candidate& candidate, const ClusterState& cluster, const Options& options,
                const std::function<std::string(const ApiError&)>& defer_reason) {
  const auto deferred = [&](const std::string& why) {
    return Decision{Apply{candidate.action, Validation::deferred, changes_of(candidate)}, why};
  };
  if (!candidate.needs_dry_run) return without_dry_run(candidate);
  if (candidate.policy.update == UpdateStrategy::skip && candidate.live) return skipped(candidate);
  const DryRun* dry_run = find_in(cluster.dry_runs, candidate.id());
  if (dry_run == nullptr) return deferred("");
  const ApiError& error = dry_run->error;
  if (dry_run->in_other_namespace && !error.is(Reason::invalid)) {
    return error ? deferred("") : Decision{Apply{candidate.action, Validation::partial}, candidate.note};
  }
  if (!error) return passed(candidate, *dry_run);
  if (error.is(Reason::denied) && options.preview)
    return compared(candidate, Validation::not_permitted, changes_of(candidate));
  // A caller who may not create it is told so, with the other rights that are missing.
  const bool may_replace = error.is(Reason::immutable) || dry_run->replacement_error.is(Reason::denied);
  if (may_replace && candidate.policy.update != UpdateStrategy::update && is_replaceable(candidate))
    return replaced(candidate, *dry_run);
  const std::string why = defer_reason(error);
  return why.empty() ? refused(candidate, *dry_run) : deferred(why);
}

bool changes_object(const Candidate& candidate, const ClusterState& cluster, const Options& options) {
  const Step step{.operation =
                      decide(candidate, cluster, options, [](const ApiError&) { return "unknown"; }).operation};
  return step.writes() && step.action() != Action::unknown &&
         (step.action() != Action::take_over || !step.changes().empty());
}

bool may_resolve(const Step& earlier, graph::Need need, const PlannedObject& later, const ApiError& error) {
  if (!earlier.writes()) return false;
  if (earlier.deletes()) return !error.is(Reason::denied) && !error.is(Reason::immutable);
  if (earlier.object.is(kinds::crd) && earlier.id() == kinds::definition_id(later.resource)) {
    return !error.is(Reason::denied);
  }
  if (kinds::is_role(earlier.id()) && kinds::is_binding(later.id())) {
    return error.is(Reason::not_found) || error.is(Reason::escalation);
  }
  if (earlier.object.is(kinds::admission_policy)) {
    return error.is(Reason::invalid) && contains(error.message, "unable to get policy");
  }
  if (error.is(Reason::invalid) && kinds::may_mutate(earlier.object, later.object, later.resource)) {
    const auto is_missing = [](const FieldError& each) {
      // The server adds an error of the whole object, which says that it has skipped the CRD's rules.
      return contains(each.message, ": Required value") || contains(each.message, "rules were not checked");
    };
    return kinds::is_custom(later.id()) && !error.fields.empty() && std::ranges::all_of(error.fields, is_missing);
  }
  // Admission can depend on what an object names or is declared to follow: a Pod's account, a Namespace's labels.
  const bool declared = need == graph::Need::settled && !earlier.object.is(kinds::service_account);
  const bool related = declared || contains(error.message, earlier.id().name);
  return error.is(Reason::not_admitted) && (related || earlier.object.is(kinds::name_space));
}

}  // namespace davit::plan
