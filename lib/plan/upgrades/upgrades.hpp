// The changes that Kubernetes refuses as one write, or accepts and never finishes. docs/upgrades.md describes them.
#pragma once

#include "plan/draft.hpp"

namespace davit::plan {

// The StatefulSets whose dry run may have been refused only for sizes, labels or annotations in their claim templates,
// each with those as they are now. A dry run of these judges the rest of the change.
std::vector<Candidate> without_claim_changes(const Draft& draft, const ClusterState& cluster);
// Takes in those dry runs, which have overwritten the `first` ones.
void note_claim_changes(Draft& draft, const std::map<ObjectId, DryRun>& first, ClusterState& cluster);

// What the rules make of one candidate.
struct Upgraded {
  Candidate candidate;
  std::optional<Object> outcome;      // What the object becomes, where its own dry run does not show that.
  std::vector<Candidate> superseded;  // ReplicaSets, to be deleted afterwards.
  Objects adopted;                    // The other ReplicaSets.
  Findings findings;
};

// By position in the draft. It may ask for more.
std::map<std::size_t, Upgraded> find_upgrades(const Draft& draft, const ClusterState& cluster);
void add_upgrades(Draft& draft, std::map<std::size_t, Upgraded> upgrades, ClusterState& cluster);

// What an installer needs for the upgrades that may come to this manifest.
rbac::Grants rights_for_upgrades(const Object& manifest, const Options& options, bool may_be_replaced);

}  // namespace davit::plan
