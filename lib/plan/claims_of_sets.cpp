#include "plan/claims_of_sets.hpp"

#include "kinds/workloads.hpp"
#include "object/marks.hpp"
#include "object/other_tools.hpp"
#include "object/selector.hpp"

namespace davit::plan {
namespace {

Objects deleted_sets(const DesiredState& want, const ClusterState& cluster) {
  Objects sets;
  for (const auto& [id, entry] : cluster.inventory) {
    const Object* live = id.is(kinds::stateful_set) ? cluster.find(id) : nullptr;
    const Policy* policy = find_in(want.leaving, id);
    if (live == nullptr || entry.adopted || marks_of(*live).adopted ||
        (policy != nullptr && (!policy->keep_reason.empty() || policy->filtered_out)))
      continue;
    if (live->label(app_label) == cluster.app_id || cluster.previous_owners.contains(id)) sets.push_back(*live);
  }
  return sets;
}

// The controller gives each claim the labels that its set selects by. Those of Helm may be among them.
bool is_made_by(const Object& set, const Object& claim) {
  return kinds::leaves_claim(set, claim) && has_labels(claim.labels(), at(set.body(), "spec.selector.matchLabels")) &&
         !marks_of(claim).present() && helm_release_of(claim).empty();
}

}  // namespace

std::map<ObjectId, std::pair<Object, std::string>> claims_of_deleted_sets(const DesiredState& want,
                                                                          const ClusterState& cluster) {
  std::map<ObjectId, std::pair<Object, std::string>> claims;
  for (const Object& set : deleted_sets(want, cluster)) {
    for (const Object& claim : cluster.list(kinds::claim, set.id().ns, /*whole=*/true).objects) {
      if (is_made_by(set, claim)) claims.emplace(claim.id(), std::pair(claim, set.id().str(set.id().ns)));
    }
  }
  for (const auto& [id, entry] : cluster.inventory) {
    const Object* live = id.is(kinds::claim) ? cluster.find(id) : nullptr;
    if (live != nullptr && entry.digest.empty() && entry.uid == live->uid() && !marks_of(*live).present())
      claims.emplace(id, std::pair(*live, "a StatefulSet"));
  }
  return claims;
}

void include_claims(DesiredState& want, ClusterState& cluster) {
  for (const Object& set : deleted_sets(want, cluster)) {
    if (const ApiError error = cluster.list(kinds::claim, set.id().ns, /*whole=*/true).error)
      want.findings.error(Code::forbidden, set, "cannot list its claims: " + error.message);
  }
  for (const auto& [id, found] : claims_of_deleted_sets(want, cluster)) {
    const auto& [claim, set] = found;
    cluster.sought.insert(id);
    cluster.live.insert_or_assign(id, claim);
    cluster.inventory[id].uid = claim.uid();
    cluster.previous_owners[id] = {set};
  }
}

}  // namespace davit::plan
