// A StatefulSet takes a fix to its template only once the pod that fails on the old one is deleted.
#include "health/stuck_pods.hpp"

#include "health/conditions.hpp"
#include "kinds/builtin.hpp"
#include "kinds/workloads.hpp"
#include "plan/upgrades/rules.hpp"

namespace davit::plan {

void stuck_pods(Upgrading& upgrading) {
  Candidate& candidate = upgrading.candidate;
  const Object& live = upgrading.live;
  const Json& status = at(live.body(), "status");
  const bool is_observed = health::observed(live.body());
  const bool is_refused = !upgrading.dry_run.error.fields.empty() && !upgrading.outcome;
  if ((is_observed && int_at(status, "readyReplicas") >= int_at(status, "replicas")) || is_refused ||
      candidate.policy.update == UpdateStrategy::skip || !candidate.policy.examines_pods)
    return;
  const Object after = upgrading.after();
  const bool has_new_template = at(after.body(), "spec.template") != at(live.body(), "spec.template");
  if (has_new_template && candidate.policy.update == UpdateStrategy::replace) return;
  // Without a new template, this finishes the work of a run that was cut short.
  if (!has_new_template && is_observed && int_at(status, "updatedReplicas") >= int_at(status, "replicas")) return;

  const rbac::Grants rights = rights_for_stuck_pods(live.id());
  constexpr std::string_view consequence =
      "a pod that fails on an earlier revision will block its rollout until someone deletes it";
  const Listed pods = upgrading.cluster.list({.kind = make_id(kinds::pod, "", "").group_kind(),
                                              .ns = live.id().ns,
                                              .whole = true,
                                              .labels = kinds::pod_query(live)});
  if (pods.error) return upgrading.forgo(pods.error, consequence, rights);

  Substep substep{Substep::Kind::delete_stuck,
                  kinds::resource_of(kinds::pod),
                  {},
                  {},
                  "if it fails on a superseded revision, and so blocks the rollout"};
  Objects its_pods(pods.objects.begin(), pods.objects.end());
  for (Object& pod : its_pods) {
    // The set that is yet to be made will adopt these.
    if (upgrading.is_gone() && !has(pod.body(), "metadata.ownerReferences"))
      pod.edit([&](Json& body) { body["metadata"]["ownerReferences"][0]["uid"] = live.uid(); });
  }
  for (const Object& pod : health::pods_holding_up(after, its_pods)) {
    // A pod that only starts may have failed by the step's turn, which a run that waits can see.
    const bool may_fail = candidate.policy.awaited && (has_new_template || health::has_crashed(pod));
    const bool may_be_superseded = has_new_template || !is_observed || health::is_superseded(live, pod);
    if (may_be_superseded && (may_fail || health::is_failing(pod))) substep.objects.push_back(pod.id());
  }
  if (substep.objects.empty()) return;
  if (const ApiError error = upgrading.refusal_of({substep})) return upgrading.forgo(error, consequence, rights);
  Substeps& substeps = candidate.upgrade.substeps;
  // With no partition at all, the controller makes a pod of a low ordinal from the earlier revision again.
  const auto lacks_partition = [](const Object& set) {
    return text_at(set.body(), "spec.updateStrategy.type") == "RollingUpdate" &&
           !has(set.body(), "spec.updateStrategy.rollingUpdate");
  };
  if (lacks_partition(live) && lacks_partition(after) && !upgrading.is_gone()) {
    Json patch;
    patch["spec"]["updateStrategy"]["rollingUpdate"]["partition"] = 0;
    substeps.insert(substeps.begin(), {Substep::Kind::patch,
                                       candidate.resource,
                                       {live.id()},
                                       patch,
                                       "partition 0, so that a deleted pod comes back with the new template"});
  }
  substeps.push_back(std::move(substep));
}

rbac::Grants rights_for_stuck_pods(const ObjectId& set) {
  rbac::Grants rights;
  rbac::add_verbs(rights, kinds::resource_of(kinds::pod), {.ns = set.ns}, {"list", "delete"});
  return rights;
}

}  // namespace davit::plan
