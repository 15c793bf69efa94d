#include "plan/waits.hpp"

#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"

namespace davit::plan {
namespace {

using graph::Node;

// Pruning follows every apply, so it does not count as needing one in particular.
bool is_needed_settled(const Plan& plan, Node node) {
  const auto on_same_side = [&](Node to) {
    return plan.steps[to].leaves() == plan.steps[node].leaves() || plan.steps[node].leaves();
  };
  return std::ranges::any_of(plan.order.out_of(node), [&](std::size_t index) {
    const graph::Edge& edge = plan.order.edges()[index];
    if (edge.need != graph::Need::settled) return false;
    // All that waits behind one junction is on one side.
    return on_same_side(plan.order.is_junction(edge.to) ? plan.order.edges()[plan.order.out_of(edge.to).front()].to
                                                        : edge.to);
  });
}

bool may_lack_status(const Plan& plan, Node node) {
  const Step& step = plan.steps[node];
  return step.policy.awaited && is_by_kind(step.policy.health) && !step.leaves() && step.action() != Action::skip &&
         health::lacks_status(step.live ? *step.live : step.object) && is_needed_settled(plan, node);
}

GracePeriod grace_period(const Plan& plan, Node node, const ClusterState& cluster,
                         const std::map<ObjectId, Object>& definitions) {
  const Step& step = plan.steps[node];
  const bool new_account =
      step.action() == Action::create && health::gets_generated_token(step.object, cluster.discovery);
  if (step.policy.awaited && new_account) return GracePeriod::generated_token;
  if (!may_lack_status(plan, node)) return GracePeriod::none;
  const ApiResource& resource = step.resource;
  const auto own = definitions.find(kinds::definition_id(resource));
  const Object* definition = own != definitions.end() ? &own->second : cluster.find(kinds::definition_id(resource));
  const bool reports = definition != nullptr && kinds::declares_conditions(*definition, resource.version);
  return reports ? GracePeriod::first_status : GracePeriod::none;
}

bool waits(const Plan& plan, Node node, const ClusterState& cluster, const Objects& classes) {
  const Step& step = plan.steps[node];
  if (step.leaves()) return step.deletes() && (step.policy.awaited || is_needed_settled(plan, node));
  if (step.action() == Action::skip) return false;
  if (step.object.is(kinds::crd)) {
    const bool served = cluster.discovery.preferred(kinds::defined_kind(step.object)) != nullptr;
    return (step.writes() || !served) && (step.policy.awaited || is_needed_settled(plan, node));
  }
  if (step.grace_period != GracePeriod::none) return true;
  if (!step.policy.awaited || (is_by_kind(step.policy.health) && !health::has_readiness(step.object))) return false;
  // Without sight of the classes there is no telling whether a claim will ever bind on its own.
  if (step.object.is(kinds::claim) && is_by_kind(step.policy.health) &&
      (!cluster.storage_classes || health::binds_on_first_use(step.object, classes))) {
    return false;
  }
  return step.writes() || (step.live && !step.readiness_of(*step.live).ready());
}

}  // namespace

std::vector<Lookup> definitions_to_read(const Plan& plan, const ClusterState& cluster) {
  std::vector<Lookup> lookups;
  for (Node node = 0; node < plan.steps.size(); ++node) {
    if (!may_lack_status(plan, node)) continue;
    const ObjectId id = kinds::definition_id(plan.steps[node].resource);
    if (!cluster.sought.contains(id)) lookups.push_back({id, kinds::resource_of(kinds::crd), true});
  }
  return lookups;
}

void decide_waits(Plan& plan, const ClusterState& cluster) {
  Objects classes = cluster.storage_classes.value_or(Objects{});
  std::map<ObjectId, Object> definitions;
  for (const Step& step : plan.steps) {
    if (!step.leaves() && step.object.is(kinds::storage_class)) classes.push_back(step.object);
    if (!step.leaves() && step.object.is(kinds::crd)) definitions.emplace(step.id(), step.object);
  }
  for (Node node = 0; node < plan.steps.size(); ++node) {
    plan.steps[node].grace_period = grace_period(plan, node, cluster, definitions);
    plan.steps[node].wait = waits(plan, node, cluster, classes);
  }
}

}  // namespace davit::plan
