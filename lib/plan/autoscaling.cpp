#include "plan/autoscaling.hpp"

#include "kinds/references.hpp"
#include "object/field_managers.hpp"

namespace davit::plan {
namespace {

constexpr KindName autoscalers[] = {kinds::autoscaler, {"keda.sh", "ScaledObject"}};

bool has_replicas(const Candidate& candidate) {
  return candidate.needs_dry_run && candidate.live && has(candidate.live->body(), "spec.replicas");
}

void add_targets(std::set<ObjectId>& scaled, const Object& object) {
  if (std::ranges::none_of(autoscalers, [&](KindName kind) { return object.is(kind); })) return;
  for (const kinds::Reference& reference : kinds::references(object)) scaled.insert(reference.target);
}

}  // namespace

std::vector<ListRequest> autoscalers_to_list(const Candidate& candidate, const Discovery& discovery) {
  std::vector<ListRequest> lists;
  if (!candidate.live || !has_replicas(candidate) ||
      at(candidate.live->body(), "spec.replicas") == at(candidate.object.body(), "spec.replicas")) {
    return lists;
  }
  for (const KindName kind : autoscalers) {
    if (const ApiResource* resource = discovery.preferred(kind)) {
      lists.push_back({*resource, {candidate.id().ns}, /*everywhere=*/candidate.id().ns.empty()});
    }
  }
  return lists;
}

void note_autoscalers(Draft& draft, const ClusterState& cluster) {
  std::set<ObjectId> scaled;
  for (const Candidate& candidate : draft.candidates)
    if (!candidate.deletes()) add_targets(scaled, candidate.object);
  for (const Object& object : cluster.related_objects) {
    if (!draft.inventory.contains(object.id())) add_targets(scaled, object);
  }
  const bool unseen =
      std::ranges::any_of(cluster.unlisted, [](const ObjectId& kind) { return kind.is(kinds::autoscaler); });
  for (Candidate& candidate : draft.candidates) {
    if (!candidate.live || !has_replicas(candidate)) continue;
    // For a user who may not list autoscalers, whoever last set the replicas gives one away.
    const std::string scaler = FieldManagers(candidate.live->body()).of_member("spec").of_member("replicas").other();
    candidate.autoscaled =
        scaled.contains(candidate.id()) || (unseen && is_among(scaler, {"kube-controller-manager", "keda"}));
  }
}

}  // namespace davit::plan
