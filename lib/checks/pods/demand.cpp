#include "checks/pods/demand.hpp"

#include <fmt/core.h>

#include "health/conditions.hpp"
#include "kinds/stateful_sets.hpp"
#include "kinds/workloads.hpp"
#include "object/quantity.hpp"
#include "plan/new_pods.hpp"

namespace davit::checks {
namespace {

bool has_end(const Object& pod) { return is_among(text_at(pod.body(), "spec.restartPolicy"), {"Never", "OnFailure"}); }

void plan_own_pods(Demand& demand, const Starting& starting, const Impact& impact) {
  const Object& after = starting.after;
  const std::size_t pods = plan::pods_at_once(after);
  demand.step = &starting.step;
  demand.next = starting.pod;
  demand.ends = has_end(starting.pod);
  if (demand.ends) return;
  const bool rolls = starting.before && plan::rolls_pods(*starting.before, after);
  const auto partition = static_cast<std::size_t>(int_at(after.body(), "spec.updateStrategy.rollingUpdate.partition"));
  demand.staying = starting.before ? std::min({demand.present.size(), pods, rolls ? partition : pods}) : 0;
  demand.added = pods - demand.staying;
  if (!rolls || !after.is(kinds::deployment) || text_at(after.body(), "spec.strategy.type") == "Recreate") return;
  demand.runs_beside_old = impact.supersedes_pods(starting.step);
  const kinds::RollingLimits limits = kinds::rolling_limits(after, pods);
  demand.kept_available = pods - std::min(pods, limits.unavailable);
  demand.surge = std::min({limits.surge, pods, demand.present.size()});
  demand.ready = static_cast<std::size_t>(std::ranges::count_if(
      demand.present, [](const Object& pod) { return health::Condition(pod.body(), "Ready").is_true(); }));
}

// Only its manifest is known. Without replicas, it may be an autoscaler's.
void plan_others_pods(Demand& demand, const Object& manifest, const Objects& limit_ranges) {
  const bool is_counted = has(manifest.body(), "spec.replicas") || demand.present.empty();
  demand.next = kinds::with_default_resources(plan::pod_of(manifest), limit_ranges);
  demand.added = is_counted ? plan::pods_at_once(manifest) : demand.present.size();
  demand.staying = 0;
}

// The claims that the object is, or has its controller make.
Objects claims_made_by(const Object& object) {
  constexpr std::size_t most_pods = 1'000;
  if (object.is(kinds::claim)) return {object};
  Objects claims;
  const std::int64_t first = int_at(object.body(), "spec.ordinals.start");
  for (const Json& each : list_at(object.body(), object.is(kinds::stateful_set) ? "spec.volumeClaimTemplates" : "-")) {
    for (std::size_t pod = 0; pod < std::min(kinds::pod_count(object), most_pods); ++pod) {
      const std::string name = fmt::format("{}-{}-{}", text_at(each, "metadata.name"), object.id().name,
                                           first + static_cast<std::int64_t>(pod));
      Json body = bare_manifest(make_id(kinds::claim, object.id().ns, name)).body();
      body["spec"] = at(each, "spec");
      claims.emplace_back(std::move(body));
    }
  }
  return claims;
}

}  // namespace

Share share_of(const Demand& demand, const Object& quota, const std::string& resource) {
  const auto usage = [&](const Object& each) {
    if (each.id().kind.empty() || !kinds::is_in_scope(quota, each)) return 0.0;
    return kinds::amount_of(each.is(kinds::claim) ? kinds::usage_of_claim(each.body()) : kinds::usage_of_pod(each),
                            resource);
  };
  Share share{.one_pod = usage(demand.next)};
  for (const Object& each : demand.present) share.now += usage(each);
  share.at_rest = static_cast<double>(demand.added) * share.one_pod;
  if (demand.staying > 0)
    share.at_rest += share.now * static_cast<double>(demand.staying) / static_cast<double>(demand.present.size());
  if (demand.next.is(kinds::claim)) share.one_pod = std::max(0.0, share.at_rest - share.now);
  return share;
}

std::vector<Demand> demands_for_pods(const std::string& ns, std::span<const Object> pods,
                                     const std::vector<Starting>& starting, const NamespaceRules& rules,
                                     const Impact& impact) {
  std::map<ObjectId, Demand> demands;
  for (const Object& pod : pods) {
    if (!kinds::is_running(pod) || has_end(pod)) continue;
    Demand& demand = demands[kinds::workload_of(pod)];
    demand.present.push_back(pod);
    ++demand.staying;
  }
  const auto& going = impact.cluster.rest_of_stack.going;
  for (auto& [id, demand] : demands) {
    const Step* step = impact.step_of(id);
    demand.is_pruned = step != nullptr && step->deletes();
    if (demand.is_pruned || (step == nullptr && going->objects.contains(id))) demand.staying = 0;
    const std::optional<Object> after =
        step != nullptr && step->as_apply() != nullptr ? impact.after(*step) : std::nullopt;
    if (after) demand.staying = std::min(demand.staying, plan::pods_at_once(*after));
  }
  for (const Object& each : rules.of_others) {
    if (each.id().ns == ns && kinds::is_workload(each.id()) && !has_end(plan::pod_of(each)))
      plan_others_pods(demands[each.id()], each, rules.limit_ranges().objects);
  }
  for (const Starting& each : starting) {
    plan_own_pods(demands[each.step.id()], each, impact);
    demands[each.step.id()].has_others_first = !rules.of_others.empty();
  }
  return values_of(std::move(demands));
}

std::vector<Demand> demands_for_claims(const std::string& ns, std::span<const Object> claims,
                                       const NamespaceRules& rules, const Impact& impact) {
  std::map<ObjectId, Demand> demands;
  for (const Object& each : claims) demands[each.id()] = {.present = {each}, .staying = 1};
  const auto ask = [&](const Object& claim, const Step* step, bool may_grow) {
    Demand& demand = demands[claim.id()];
    if (demand.present.empty()) {
      demand = {.step = step, .next = claim, .added = 1};
    } else if (may_grow &&
               is_less(kinds::requested_size(demand.present.front().body()), kinds::requested_size(claim.body()))) {
      Object grown = demand.present.front();
      grown.edit(
          [&](Json& body) { body["spec"]["resources"]["requests"]["storage"] = kinds::requested_size(claim.body()); });
      demand = {.step = step, .present = demand.present, .next = grown, .added = 1};
    }
  };
  for (const Object& each : rules.of_others) {
    for (const Object& claim : claims_made_by(each)) ask(claim, nullptr, each.is(kinds::claim));
  }
  for (const Step& step : impact.plan.steps) {
    if (step.id().ns != ns || step.as_apply() == nullptr) continue;
    const bool has_claims = step.object.is(kinds::claim) || step.object.is(kinds::stateful_set);
    for (const Object& claim : has_claims ? claims_made_by(impact.after(step).value_or(step.object)) : Objects())
      ask(claim, &step, step.object.is(kinds::claim) || step.upgrade.has(plan::Substep::Kind::await_size));
  }
  return values_of(std::move(demands));
}

}  // namespace davit::checks
