#include "plan/dry_run_results.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/crd.hpp"
#include "kinds/workloads.hpp"

namespace davit::plan {
namespace {

// How a manifest allows a replacement. The spelling is kapp's.
constexpr std::string_view update_strategy_annotation = "kapp.k14s.io/update-strategy";

// Replacing any other would delete others' objects, data, or an object that the app did not make.
bool is_replaceable(const Candidate& candidate) {
  return (candidate.action == Action::update || candidate.previous_owner) && !candidate.marks.adopted &&
         !candidate.object.is(kinds::crd) && !candidate.object.is(kinds::name_space) && candidate.live &&
         !kinds::deletes_claims(*candidate.live);
}

// Without `applied`, they are worked out locally.
std::vector<diff::Change> changes_of(const Candidate& candidate, const Object* applied = nullptr) {
  if (!candidate.live) return {};
  return diff::changes(*candidate.live, applied != nullptr ? *applied : candidate.predicted(*candidate.live),
                       candidate.object, candidate.policy.fields);
}

Decision compared(const Candidate& candidate, Validation validation, std::vector<diff::Change> changes) {
  if (candidate.action != Action::update || !candidate.live || !changes.empty()) {
    return {Apply{candidate.action, validation, std::move(changes)}, candidate.note};
  }
  const Marks marks = marks_of(*candidate.live);
  if (candidate.takeover) return {Apply{Action::update, validation}, "takes back fields that were set by hand"};
  if (marks.present() && marks.app_id == candidate.marks.app_id) return {NoOp{}, candidate.note};
  return {Apply{Action::update, validation}, "puts davit's marks back"};
}

Decision skipped(const Candidate& candidate) {
  std::vector<diff::Change> changes = changes_of(candidate);
  if (!changes.empty()) return {NoOp{Action::skip, std::move(changes)}, "it asks not to be updated"};
  return {NoOp{candidate.action == Action::update ? Action::keep : Action::skip}, candidate.note};
}

Decision passed(const Candidate& candidate, const Object& applied) {
  std::vector<diff::Change> changes = changes_of(candidate, &applied);
  if (candidate.policy.update == UpdateStrategy::replace && !changes.empty() && is_replaceable(candidate)) {
    return {Apply{Action::replace, Validation::passed, std::move(changes)}, "it asks to be replaced on any change"};
  }
  return compared(candidate, Validation::passed, std::move(changes));
}

Decision immutable(const Candidate& candidate, ApiError error) {
  if (is_replaceable(candidate) && candidate.policy.update != UpdateStrategy::update) {
    return {Apply{Action::replace, Validation::not_needed, changes_of(candidate)}, error.message};
  }
  if (is_replaceable(candidate)) {
    error.hint =
        fmt::format("This cannot change in place. To delete the object and create it anew, annotate it with\n{}: {}",
                    update_strategy_annotation, name_of(UpdateStrategy::replace_if_immutable));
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

Decision decide(const Candidate& candidate, const ClusterState& cluster, const Options& options,
                const std::function<std::string(const ApiError&)>& defer_reason) {
  const auto deferred = [&](const std::string& why) {
    return Decision{Apply{candidate.action, Validation::deferred, changes_of(candidate)}, why};
  };
  if (!candidate.needs_dry_run) return without_dry_run(candidate);
  if (candidate.policy.update == UpdateStrategy::skip && candidate.live) return skipped(candidate);
  const auto dry_run = cluster.dry_runs.find(candidate.id());
  if (dry_run == cluster.dry_runs.end()) return deferred("");
  const ApiError& error = dry_run->second.error;
  if (!error) return passed(candidate, dry_run->second.applied);
  if (error.is(Reason::denied) && options.preview)
    return compared(candidate, Validation::not_permitted, changes_of(candidate));
  if (error.is(Reason::immutable)) return immutable(candidate, error);
  const std::string why = defer_reason(error);
  return why.empty() ? Decision{Apply{candidate.action}, candidate.note, error} : deferred(why);
}

bool changes_object(const Candidate& candidate, const ClusterState& cluster, const Options& options) {
  const Step step{.operation =
                      decide(candidate, cluster, options, [](const ApiError&) { return "unknown"; }).operation};
  return step.writes() && (step.action() != Action::take_over || !step.changes().empty());
}

bool may_resolve(const Step& earlier, graph::Need need, const Target& later, const ApiError& error) {
  if (!earlier.writes()) return false;
  if (earlier.deletes()) return !error.is(Reason::denied);
  if (earlier.object.is(kinds::crd) && earlier.id() == kinds::definition_id(later.resource)) {
    return !error.is(Reason::denied);
  }
  if (kinds::is_role(earlier.id()) && kinds::is_binding(later.id())) {
    return error.is(Reason::not_found) || error.is(Reason::escalation);
  }
  if (earlier.object.is(kinds::admission_policy)) {
    return error.is(Reason::invalid) && contains(error.message, "unable to get policy");
  }
  // Admission can depend on what an object names or is declared to follow: a Pod's account, a Namespace's labels.
  const bool declared = need == graph::Need::settled && !earlier.object.is(kinds::service_account);
  const bool related = declared || contains(error.message, earlier.id().name);
  return error.is(Reason::not_admitted) && (related || earlier.object.is(kinds::name_space));
}

}  // namespace davit::plan
