#include "plan/autoscaling.hpp"

#include "base/text.hpp"
#include "kinds/names.hpp"
#include "kinds/references.hpp"
#include "object/field_managers.hpp"

namespace davit::plan {
namespace {

constexpr KindName autoscalers[] = {kinds::autoscaler, {"keda.sh", "ScaledObject"}};

bool has_replicas(const Step& step) {
  return step.check == Check::due && step.live && has(step.live->body(), "spec.replicas");
}

void add_targets(std::set<ObjectId>& scaled, const Object& object) {
  if (std::ranges::none_of(autoscalers, [&](KindName kind) { return object.is(kind); })) return;
  for (const kinds::Reference& reference : kinds::references(object)) scaled.insert(reference.target);
}

}  // namespace

std::vector<ListRequest> autoscaler_censuses(const Step& step, const Discovery& discovery) {
  std::vector<ListRequest> censuses;
  if (!step.live || !has_replicas(step) ||
      at(step.live->body(), "spec.replicas") == at(step.object.body(), "spec.replicas")) {
    return censuses;
  }
  for (const KindName kind : autoscalers) {
    if (const ApiResource* resource = discovery.preferred(kind)) {
      censuses.push_back({*resource, {step.id().ns}, /*everywhere=*/step.id().ns.empty()});
    }
  }
  return censuses;
}

void note_autoscalers(Plan& draft, const ClusterState& cluster) {
  std::set<ObjectId> scaled;
  for (const Step& step : draft.steps) {
    if (step.action != Action::remove) add_targets(scaled, step.object);
  }
  for (const Object& object : cluster.related_objects) {
    if (!draft.inventory.contains(object.id())) add_targets(scaled, object);
  }
  const bool unseen =
      std::ranges::any_of(cluster.unlisted, [](const ObjectId& kind) { return kind.is(kinds::autoscaler); });
  for (Step& step : draft.steps) {
    if (!step.live || !has_replicas(step)) continue;
    // For a user who may not list autoscalers, whoever last set the replicas gives one away.
    const std::string scaler = FieldManagers(step.live->body()).of_member("spec").of_member("replicas").other();
    step.autoscaled = scaled.contains(step.id()) || (unseen && is_among(scaler, {"kube-controller-manager", "keda"}));
  }
}

}  // namespace davit::plan
