#include "plan/make_plan.hpp"

#include <algorithm>

#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/names.hpp"
#include "kinds/readiness.hpp"
#include "plan/account_guards.hpp"
#include "plan/iam_links.hpp"
#include "plan/order.hpp"
#include "plan/spare.hpp"
#include "plan/verdicts.hpp"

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
  return plan.options.wait && !step.leaves() && kinds::is_silent(step.live ? *step.live : step.object) &&
         is_needed_settled(plan, node);
}

class Waits {
 public:
  Waits(const Plan& plan, const Snapshot& snapshot) : plan_(plan), snapshot_(snapshot) {
    for (const Step& step : plan.steps) {
      if (step.leaves()) continue;
      if (step.object.is(kinds::storage_class)) classes_.push_back(step.object);
      if (step.object.is(kinds::crd)) definitions_.emplace(step.id(), step.object);
    }
    if (snapshot.storage_classes) std::ranges::copy(*snapshot.storage_classes, std::back_inserter(classes_));
  }

  [[nodiscard]] Patience patience(Node node) const {
    const Step& step = plan_.steps[node];
    const bool new_account =
        step.action == Action::create && kinds::gets_generated_token(step.object, snapshot_.catalog);
    if (plan_.options.wait && new_account) return Patience::generated_token;
    if (!may_stay_silent(plan_, node)) return Patience::none;
    const Resource& resource = plan_.steps[node].resource;
    const auto own = definitions_.find(kinds::definition_id(resource));
    const Object* definition =
        own != definitions_.end() ? &own->second : snapshot_.find(kinds::definition_id(resource));
    return definition != nullptr && kinds::declares_conditions(*definition, resource.version) ? Patience::first_status
                                                                                              : Patience::none;
  }

  [[nodiscard]] bool waits(Node node) const {
    const Step& step = plan_.steps[node];
    if (step.leaves()) return step.action == Action::remove && (plan_.options.wait || is_needed_settled(plan_, node));
    if (step.object.is(kinds::crd)) {
      const bool served = snapshot_.catalog.preferred(kinds::defined_kind(step.object)) != nullptr;
      return (step.writes() || !served) && (plan_.options.wait || is_needed_settled(plan_, node));
    }
    if (step.patience != Patience::none) return true;
    if (!plan_.options.wait || !kinds::has_readiness(step.object)) return false;
    // Without sight of the classes there is no telling whether a claim will ever bind on its own.
    if (step.object.is(kinds::claim) &&
        (!snapshot_.storage_classes || kinds::binds_on_first_use(step.object, classes_))) {
      return false;
    }
    return step.writes() || (step.live && !kinds::readiness(*step.live).ready());
  }

 private:
  const Plan& plan_;
  const Snapshot& snapshot_;
  Objects classes_;
  std::map<ObjectId, Object> definitions_;
};

}  // namespace

Plan make_plan(Plan draft, const Intent& intent, const Snapshot& snapshot, std::vector<graph::Rule> declared) {
  Plan plan = std::move(draft);
  spare_what_must_stay(plan, intent, snapshot);
  put_in_order(plan, intent, std::move(declared));
  apply_verdicts(plan, snapshot);
  check_accounts_exist(plan, snapshot);
  note_iam_links(plan, snapshot);
  decide_waits(plan, snapshot);
  return plan;
}

std::vector<Lookup> definitions_to_read(const Plan& plan, const Snapshot& snapshot) {
  std::vector<Lookup> lookups;
  for (Node node = 0; node < plan.steps.size(); ++node) {
    if (!may_stay_silent(plan, node)) continue;
    const ObjectId id = kinds::definition_id(plan.steps[node].resource);
    if (!snapshot.sought.contains(id)) lookups.push_back({id, kinds::resource_of(kinds::crd), true});
  }
  return lookups;
}

void decide_waits(Plan& plan, const Snapshot& snapshot) {
  const Waits waits(plan, snapshot);
  for (Node node = 0; node < plan.steps.size(); ++node) {
    plan.steps[node].patience = waits.patience(node);
    plan.steps[node].wait = waits.waits(node);
  }
}

}  // namespace davit::plan
