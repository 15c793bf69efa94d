// What the rules of this folder share. Each rule is one function, in a file of its own, which gives a candidate its
// substeps. A rule may ask the ClusterState for more, and is then run again.
#pragma once

#include "plan/upgrades/upgrades.hpp"

namespace davit::plan {

// Where a rule finds what it needs, and leaves what it decides.
struct Upgrading : Upgraded {
  const Draft& draft;
  const ClusterState& cluster;
  const Object& live;
  const DryRun& dry_run;  // One that was not made counts as denied.
  const Objects& left;    // The ReplicaSets that an earlier run has left of this Deployment.

  // Whether a killed run has deleted the workload, so that `live` is its stored copy.
  [[nodiscard]] bool is_gone() const;
  // Whether nothing is known against the change, since the caller may only look.
  [[nodiscard]] bool is_unjudged() const { return draft.options.preview && dry_run.error.is(Reason::denied); }
  // What the manifest makes of the object, as far as is known.
  [[nodiscard]] Object after() const;

  // Deletes the workload without what it owns, runs `between`, and makes it anew with `spec` over its own.
  [[nodiscard]] Substeps recreation(Json spec, const std::string& reason, Substeps between = {}) const;
  // The first error in the dry runs of the substeps' writes. Its message names the object.
  [[nodiscard]] ApiError refusal_of(const Substeps& substeps) const;
  [[nodiscard]] ApiError refusal_in(const Trial& trial) const;
  void refuse(Code code, const ApiError& error);
  // For an upgrade without which the run goes on as Kubernetes alone would have it.
  void forgo(const ApiError& error, std::string_view consequence, const rbac::Grants& rights);
};

using UpgradeRule = void(Upgrading&);
UpgradeRule claim_size, claim_templates, stuck_pods, new_selector, stored_versions;

// The rights for each rule's reads and writes.
rbac::Grants rights_for_claim_templates(const ObjectId& set);
rbac::Grants rights_for_stuck_pods(const ObjectId& set);
rbac::Grants rights_for_new_selector(const ObjectId& deployment);
rbac::Grants rights_for_stored_versions(const Object& definition);
rbac::Grants rights_for_recreation(const ObjectId& workload);

// The step that deletes a ReplicaSet which a Deployment has left.
Candidate superseded(const Object& replica_set, const ObjectId& deployment, const Options& options);

}  // namespace davit::plan
