#include "plan/order.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "object/selector.hpp"
#include "plan/dependencies.hpp"
#include "plan/object_set.hpp"

namespace davit::plan {
namespace {

using graph::Need;
using graph::Node;
using graph::Strength;
using Rules = std::vector<graph::Rule>;

// What stays takes part as context, since it can be what connects a resource to its controller or its roles.
void order_removals(const Plan& plan, const Discovery& discovery, Rules& rules) {
  const auto stays = [&](Node node) { return !plan.steps[node].leaves(); };
  for (graph::Rule& rule : delete_dependencies(objects_of(plan), discovery)) {
    std::swap(rule.first, rule.then);
    std::erase_if(rule.first, stays);
    std::erase_if(rule.then, stays);
    rule.need = Need::settled;
    rules.push_back(std::move(rule));
  }
}

// Compares the rights that the set gives before and after its updates.
class Narrowing {
 public:
  Narrowing(const Plan& plan, const Discovery& discovery)
      : plan_(plan), before_(live_objects(plan)), set_(before_, discovery) {
    for (Node node = 0; node < plan.steps.size(); ++node) {
      if (plan.steps[node].live && plan.steps[node].writes() && narrows(node)) narrowing_.push_back(node);
    }
  }

  // The updates that take something from an account which `resource` acts as, or which may finalize it.
  [[nodiscard]] Nodes against(const Step& resource) const {
    const std::vector<kinds::AccountUse> uses = set_.accounts(resource.object);
    const bool has_default_account = uses.empty() && has(resource.object.body(), "metadata.finalizers");
    Nodes found;
    for (const Node node : narrowing_) {
      const auto affects = [&](const kinds::AccountUse& use) {
        return takes_from(node, rbac::principal_of(use.account));
      };
      if (has_default_account || std::ranges::any_of(uses, affects) || finalizes(node, resource.resource)) {
        found.push_back(node);
      }
    }
    return found;
  }

 private:
  static Objects live_objects(const Plan& plan) {
    Objects objects;
    for (const Step& step : plan.steps) {
      objects.push_back(step.live && !step.live->is_partial() ? *step.live : step.object);
    }
    return objects;
  }

  [[nodiscard]] bool changes_role(Node node) const {
    return rbac::role_of(before_[node]) != rbac::role_of(plan_.steps[node].object);
  }

  [[nodiscard]] bool narrows(Node node) const {
    const Object& after = plan_.steps[node].object;
    if (kinds::is_binding(after.id())) {
      const auto kept = rbac::subjects_of(after);
      return changes_role(node) || !std::ranges::all_of(rbac::subjects_of(before_[node]),
                                                        [&](const auto& each) { return is_among(each, kept); });
    }
    if (!kinds::is_role(after.id())) return false;
    // A label or a selector decides what is aggregated into what.
    if (after.is(kinds::cluster_role)) {
      Json before = before_[node].body();
      remove_marks(before);
      if (!has_labels(after.labels(), at(before, "metadata.labels")) ||
          at(before, "aggregationRule") != at(after.body(), "aggregationRule")) {
        return true;
      }
      if (has(before, "aggregationRule")) return false;
    }
    const rbac::Rights kept = rbac::rights_of(after);
    return !std::ranges::all_of(rbac::rights_of(before_[node]),
                                [&](const auto& each) { return rbac::allows(kept, each); });
  }

  [[nodiscard]] bool takes_from(Node node, const rbac::Principal& principal) const {
    const Object& after = plan_.steps[node].object;
    if (kinds::is_binding(after.id())) {
      return rbac::reaches(before_[node], principal) && (changes_role(node) || !rbac::reaches(after, principal));
    }
    return is_among(node, set_.rbac().identity_of(principal));
  }

  [[nodiscard]] bool finalizes(Node node, const ApiResource& resource) const {
    const Nodes roles = kinds::is_binding(before_[node].id()) ? set_.rbac().roles_of(before_[node]) : Nodes{node};
    return std::ranges::any_of(roles, [&](Node role) {
      return rbac::may_finalize(rbac::rights_of(before_[role]), resource.group, resource.plural);
    });
  }

  const Plan& plan_;
  Objects before_;
  ObjectSet set_;
  Nodes narrowing_;
};

void order_pruning(const Plan& plan, const Discovery& discovery, const Nodes& wanted, const Nodes& leaving,
                   Rules& rules) {
  const Narrowing narrowing(plan, discovery);
  for (const Node node : leaving) {
    const Step& step = plan.steps[node];
    if (step.action != Action::remove || !kinds::is_custom(step.id())) continue;
    rules.push_back({{node},
                     narrowing.against(step),
                     Need::settled,
                     Strength::inferred,
                     "its finalizer may need the rights that go"});
  }
  rules.push_back({wanted, leaving, Need::settled, Strength::fallback, "pruning follows a successful apply"});
}

Diagnostic cycle_problem(const Plan& plan, const std::vector<graph::Edge>& cycle) {
  std::vector<std::string> lines;
  lines.reserve(cycle.size());
  for (const graph::Edge& edge : cycle) {
    lines.push_back(fmt::format("{} waits for {} ({})", plan.steps[edge.to].id().str(),
                                plan.steps[edge.from].id().str(), edge.reason));
  }
  std::ranges::reverse(lines);
  return plan.steps[cycle.back().to].object.problem("it is part of a dependency cycle", join(lines, "\n"));
}

}  // namespace

Objects objects_of(const Plan& plan) {
  Objects objects;
  objects.reserve(plan.steps.size());
  for (const Step& step : plan.steps) objects.push_back(step.object);
  return objects;
}

void put_in_order(Plan& plan, const DesiredState& want, std::vector<graph::Rule> declared) {
  Nodes wanted;
  Nodes leaving;
  for (Node node = 0; node < plan.steps.size(); ++node) (plan.steps[node].leaves() ? leaving : wanted).push_back(node);

  Rules rules = std::move(declared);
  if (!wanted.empty()) {
    // The draft begins with one step for each manifest, so their positions are the same.
    std::ranges::move(deploy_dependencies(want.manifests, want.discovery), std::back_inserter(rules));
    std::ranges::move(check_depends_on(want.manifests, want.skipped), std::back_inserter(plan.problems));
  }
  if (!leaving.empty()) order_removals(plan, want.discovery, rules);
  if (!wanted.empty() && !leaving.empty()) order_pruning(plan, want.discovery, wanted, leaving, rules);
  if (const auto home = plan.record_namespace_step(); home && plan.steps[*home].leaves()) {
    // Stronger than what a user declares, or the record would go while there is still something to find through it.
    std::erase(leaving, *home);
    for (graph::Rule& rule : rules) std::erase(rule.first, *home);
    rules.push_back({leaving, {*home}, Need::settled, Strength::hard, "it holds the app's record"});
  }

  graph::Resolution resolution = graph::resolve(plan.steps.size(), std::move(rules));
  if (!resolution.cycle.empty()) plan.problems.push_back(cycle_problem(plan, resolution.cycle));
  plan.order = std::move(resolution.dag);
  plan.dropped = std::move(resolution.dropped);
}

}  // namespace davit::plan
