#include "plan/waits.hpp"

#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/workloads.hpp"
#include "order/object_set.hpp"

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

// The step's object would count as ready, but only because no controller has said anything.
bool passes_without_status(const Step& step) {
  if (!step.policy.awaited || step.leaves() || step.action() == Action::skip || !kinds::is_custom(step.id()))
    return false;
  const Object& latest =
      step.live && step.action() != Action::create && step.action() != Action::replace ? *step.live : step.object;
  return health::lacks_status(latest) && step.readiness_of(latest).is_for_want_of_status;
}

// One that has long been without a status shows that nobody reports on it.
bool is_new(const Step& step, const Options& options) {
  if (!step.live || step.action() == Action::create || step.action() == Action::replace) return step.writes();
  const auto created = parse_timestamp(text_at(step.live->body(), "metadata.creationTimestamp"));
  return created && options.time() - *created < first_status_period;
}

bool may_get_first_status(const Step& step, const Options& options) {
  return step.resource.has_status && passes_without_status(step) && is_new(step, options);
}

// For the kinds that need to know: the steps of the workloads that may write their status, and go on running.
std::map<GroupKind, graph::Nodes> controllers_in(const Plan& plan, const ClusterState& cluster) {
  std::map<GroupKind, graph::Nodes> controllers;
  Discovery kinds_of_steps = cluster.discovery;
  for (const Step& step : plan.steps) {
    if (step.leaves() || !step.resource.has_status || !kinds::is_custom(step.id()) || !is_new(step, plan.options))
      continue;
    controllers[step.id().group_kind()];
    kinds_of_steps.add(step.resource);
  }
  if (controllers.empty()) return controllers;
  const Objects objects = objects_of(plan.steps);
  const order::ObjectSet set(objects, kinds_of_steps);
  for (auto& [kind, nodes] : controllers) {
    nodes = set.controllers(kind, rbac::may_report);
    std::erase_if(nodes, [&](Node node) { return plan.steps[node].leaves() || kinds::runs_to_end(set[node].id()); });
  }
  return controllers;
}

GracePeriod grace_period(const Plan& plan, Node node, const ClusterState& cluster,
                         const std::map<ObjectId, Object>& definitions) {
  const Step& step = plan.steps[node];
  const bool new_account =
      step.action() == Action::create && health::gets_generated_token(step.object, cluster.discovery);
  if (step.policy.awaited && new_account) return GracePeriod::generated_token;
  if (!passes_without_status(step)) return GracePeriod::none;
  const ApiResource& resource = step.resource;
  const auto own = definitions.find(kinds::definition_id(resource));
  const Object* definition = own != definitions.end() ? &own->second : cluster.find(kinds::definition_id(resource));
  const bool reports = definition != nullptr && kinds::declares_conditions(*definition, resource.version);
  if (reports && is_needed_settled(plan, node)) return GracePeriod::needed_status;
  const bool has_controller = !step.controllers.empty() || cluster.reported_kinds.contains(step.id().group_kind());
  return has_controller && may_get_first_status(step, plan.options) ? GracePeriod::first_status : GracePeriod::none;
}

bool waits(const Plan& plan, Node node, const ClusterState& cluster, const Objects& classes, bool are_classes_known) {
  const Step& step = plan.steps[node];
  // Another app's delete may take the controller of a resource.
  const bool is_needed_gone = plan.options.prunes_last && kinds::is_custom(step.id());
  if (step.leaves()) return step.deletes() && (step.policy.awaited || is_needed_gone || is_needed_settled(plan, node));
  if (step.action() == Action::skip) return false;
  if (step.object.is(kinds::crd)) {
    const bool served = cluster.discovery.preferred(kinds::defined_kind(step.object)) != nullptr;
    return (step.writes() || !served) &&
           (step.policy.awaited || !plan.options.remembered.stack.empty() || is_needed_settled(plan, node));
  }
  if (step.grace_period != GracePeriod::none) return true;
  if (!step.policy.awaited || (is_by_kind(step.policy.health) && !health::has_readiness(step.object))) return false;
  // Without sight of the classes there is no telling whether a claim will ever bind on its own.
  if (step.object.is(kinds::claim) && is_by_kind(step.policy.health) &&
      (!are_classes_known || health::binds_on_first_use(step.object, classes))) {
    return false;
  }
  if (step.writes() || !step.live) return step.writes();
  // An earlier run has warned of a status that never came.
  const health::Readiness readiness = step.readiness_of(*step.live);
  return !readiness.ready() && (!readiness.is_guess || !health::lacks_status(*step.live) || is_new(step, plan.options));
}

}  // namespace

void ask_about_waits(const Plan& plan, const ClusterState& cluster) {
  Reads& reads = cluster.wanted;
  std::set<GroupKind> sampled;
  for (Node node = 0; node < plan.steps.size(); ++node) {
    const Step& step = plan.steps[node];
    if (!passes_without_status(step)) continue;
    const ObjectId id = kinds::definition_id(step.resource);
    if (!cluster.sought.contains(id) && is_needed_settled(plan, node))
      reads.lookups.push_back({id, kinds::resource_of(kinds::crd), true});
    const ApiResource* served = cluster.discovery.preferred(step.id().group_kind());
    if (served != nullptr && may_get_first_status(step, plan.options) &&
        sampled.insert(step.id().group_kind()).second) {
      reads.samples.push_back({*served, {step.id().ns}});
    }
  }
}

void decide_waits(Plan& plan, const ClusterState& cluster) {
  const auto listed = cluster.answers.find({.kind = make_id(kinds::storage_class, "", "").group_kind(), .whole = true});
  const bool are_classes_known = listed != cluster.answers.end() && !listed->second.error;
  Objects classes = are_classes_known ? listed->second.objects : Objects();
  std::map<ObjectId, Object> definitions;
  for (const Step& step : plan.steps) {
    if (!step.leaves() && step.object.is(kinds::storage_class)) classes.push_back(step.object);
    if (!step.leaves() && step.object.is(kinds::crd)) definitions.emplace(step.id(), step.object);
  }
  const std::map<GroupKind, graph::Nodes> controllers = controllers_in(plan, cluster);
  for (Node node = 0; node < plan.steps.size(); ++node) {
    if (const auto found = controllers.find(plan.steps[node].id().group_kind()); found != controllers.end())
      plan.steps[node].controllers = found->second;
    plan.steps[node].grace_period = grace_period(plan, node, cluster, definitions);
    plan.steps[node].wait = waits(plan, node, cluster, classes, are_classes_known);
  }
}

}  // namespace davit::plan
