#include "plan/build_plan.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "health/readiness.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/crd_changes.hpp"
#include "kinds/names.hpp"
#include "plan/account_users.hpp"
#include "plan/delete_protection.hpp"
#include "plan/dry_run_results.hpp"
#include "plan/iam_links.hpp"
#include "plan/order.hpp"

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

bool may_stay_silent(const Plan& plan, Node node) {
  const Step& step = plan.steps[node];
  return step.policy.awaited && !step.policy.readiness && !step.leaves() && step.action != Action::skip &&
         health::lacks_status(step.live ? *step.live : step.object) && is_needed_settled(plan, node);
}

void check_definitions(Plan& plan) {
  for (Step& step : plan.steps) {
    if (!step.object.is(kinds::crd) || step.check != Check::due || !step.live || step.live->is_partial()) continue;
    if (step.policy.update == UpdateStrategy::skip) continue;
    kinds::DefinitionRisks risks = kinds::risks_of_update(*step.live, step.object);
    for (const std::string& risk : risks.fatal) {
      step.check = Check::not_needed;
      plan.problems.push_back(step.object.problem(risk,
                                                  "A scope cannot change. A version can go once its resources are "
                                                  "migrated, and it has left status.storedVersions."));
    }
    constexpr std::size_t most_listed = 10;
    const std::size_t count = risks.breaking.size();
    if (count == 0) continue;
    risks.breaking.resize(std::min(count, most_listed));
    if (count > most_listed) risks.breaking.push_back(fmt::format("and {} more", count - most_listed));
    plan.warnings.push_back(
        step.object.problem("its resources may lose fields, or stop being valid", join(risks.breaking, "\n")));
  }
}

class Waits {
 public:
  Waits(const Plan& plan, const ClusterState& cluster) : plan_(plan), cluster_(cluster) {
    for (const Step& step : plan.steps) {
      if (step.leaves()) continue;
      if (step.object.is(kinds::storage_class)) classes_.push_back(step.object);
      if (step.object.is(kinds::crd)) definitions_.emplace(step.id(), step.object);
    }
    if (cluster.storage_classes) std::ranges::copy(*cluster.storage_classes, std::back_inserter(classes_));
  }

  [[nodiscard]] GracePeriod patience(Node node) const {
    const Step& step = plan_.steps[node];
    const bool new_account =
        step.action == Action::create && health::gets_generated_token(step.object, cluster_.discovery);
    if (step.policy.awaited && new_account) return GracePeriod::generated_token;
    if (!may_stay_silent(plan_, node)) return GracePeriod::none;
    const ApiResource& resource = plan_.steps[node].resource;
    const auto own = definitions_.find(kinds::definition_id(resource));
    const Object* definition = own != definitions_.end() ? &own->second : cluster_.find(kinds::definition_id(resource));
    return definition != nullptr && kinds::declares_conditions(*definition, resource.version)
               ? GracePeriod::first_status
               : GracePeriod::none;
  }

  [[nodiscard]] bool waits(Node node) const {
    const Step& step = plan_.steps[node];
    if (step.leaves()) {
      return step.action == Action::remove && (step.policy.awaited || is_needed_settled(plan_, node));
    }
    if (step.action == Action::skip) return false;
    if (step.object.is(kinds::crd)) {
      const bool served = cluster_.discovery.preferred(kinds::defined_kind(step.object)) != nullptr;
      return (step.writes() || !served) && (step.policy.awaited || is_needed_settled(plan_, node));
    }
    if (step.patience != GracePeriod::none) return true;
    if (!step.policy.awaited || !step.has_readiness()) return false;
    // Without sight of the classes there is no telling whether a claim will ever bind on its own.
    if (step.object.is(kinds::claim) && !step.policy.readiness &&
        (!cluster_.storage_classes || health::binds_on_first_use(step.object, classes_))) {
      return false;
    }
    return step.writes() || (step.live && !step.readiness_of(*step.live).ready());
  }

 private:
  const Plan& plan_;
  const ClusterState& cluster_;
  Objects classes_;
  std::map<ObjectId, Object> definitions_;
};

}  // namespace

Plan make_plan(Plan draft, const DesiredState& want, const ClusterState& cluster, std::vector<graph::Rule> declared) {
  Plan plan = std::move(draft);
  spare_what_must_stay(plan, want, cluster);
  put_in_order(plan, want, std::move(declared));
  check_definitions(plan);
  read_dry_runs(plan, cluster);
  check_accounts_exist(plan, cluster);
  note_iam_links(plan, cluster);
  decide_waits(plan, cluster);
  return plan;
}

std::vector<Lookup> definitions_to_read(const Plan& plan, const ClusterState& cluster) {
  std::vector<Lookup> lookups;
  for (Node node = 0; node < plan.steps.size(); ++node) {
    if (!may_stay_silent(plan, node)) continue;
    const ObjectId id = kinds::definition_id(plan.steps[node].resource);
    if (!cluster.sought.contains(id)) lookups.push_back({id, kinds::resource_of(kinds::crd), true});
  }
  return lookups;
}

void decide_waits(Plan& plan, const ClusterState& cluster) {
  const Waits waits(plan, cluster);
  for (Node node = 0; node < plan.steps.size(); ++node) {
    plan.steps[node].patience = waits.patience(node);
    plan.steps[node].wait = waits.waits(node);
  }
}

}  // namespace davit::plan
