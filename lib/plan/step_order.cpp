#include "plan/step_order.hpp"

#include "kinds/builtin.hpp"
#include "object/selector.hpp"
#include "order/dependencies.hpp"

namespace davit::plan {
namespace {

// What stays takes part as context, since it can be what connects a resource to its controller or its roles.
void order_removals(const Draft& draft, Rules& rules) {
  const auto stays = [&](Node node) { return !draft.candidates[node].leaves(); };
  for (graph::Rule& rule : order::delete_dependencies(objects_of(draft.candidates), draft.discovery)) {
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
  Narrowing(const Draft& draft) : draft_(draft), before_(live_objects(draft)), set_(before_, draft.discovery) {
    for (Node node = 0; node < draft.candidates.size(); ++node) {
      if (draft.candidates[node].live && draft.candidates[node].writes() && narrows(node)) narrowing_.push_back(node);
    }
  }

  // The updates that take something from an account which `resource` acts as, or which may finalize it.
  [[nodiscard]] Nodes against(const Candidate& resource) const {
    const std::vector<kinds::AccountUse> uses = set_.accounts(resource.object);
    const bool has_default_account = uses.empty() && has(resource.object.body(), "metadata.finalizers");
    return filtered(narrowing_, [&](Node node) {
      const auto affects = [&](const kinds::AccountUse& use) {
        return takes_from(node, rbac::principal_of(use.account));
      };
      return has_default_account || std::ranges::any_of(uses, affects) || finalizes(node, resource.resource);
    });
  }

 private:
  static Objects live_objects(const Draft& draft) {
    return mapped(draft.candidates, [](const Candidate& each) {
      return each.live && !each.live->is_partial() ? *each.live : each.object;
    });
  }

  [[nodiscard]] bool changes_role(Node node) const {
    return rbac::role_of(before_[node]) != rbac::role_of(draft_.candidates[node].object);
  }

  [[nodiscard]] bool narrows(Node node) const {
    const Object& after = draft_.candidates[node].object;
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
    const Object& after = draft_.candidates[node].object;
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

  const Draft& draft_;
  Objects before_;
  order::ObjectSet set_;
  Nodes narrowing_;
};

void order_pruning(const Draft& draft, Nodes wanted, const Nodes& leaving, Rules& rules) {
  const Narrowing narrowing(draft);
  for (const Node node : leaving) {
    const Candidate& each = draft.candidates[node];
    if (!each.deletes() || !kinds::is_custom(each.id())) continue;
    rules.push_back({{node},
                     narrowing.against(each),
                     Need::settled,
                     Strength::inferred,
                     "its finalizer may need the rights that go"});
  }
  std::erase_if(wanted, [&](Node node) {
    const auto& hook = draft.candidates[node].policy.hook;
    return hook && hook->events.contains({draft.hook_phase, Hook::When::after});
  });
  rules.push_back({wanted, leaving, Need::settled, Strength::fallback, "pruning follows a successful apply"});
}

void order_upgrades(const Draft& draft, Rules& rules) {
  for (Node node = 0; node < draft.candidates.size(); ++node) {
    const auto add = [&](const Upgrade::Neighbour& neighbour, bool is_first) {
      const auto found = std::ranges::find(draft.candidates, neighbour.id, &Candidate::id);
      if (found == draft.candidates.end()) return;
      const auto other = static_cast<Node>(found - draft.candidates.begin());
      rules.push_back(
          {{is_first ? other : node}, {is_first ? node : other}, Need::settled, Strength::inferred, neighbour.reason});
    };
    for (const Upgrade::Neighbour& each : draft.candidates[node].upgrade.follows) add(each, true);
    for (const Upgrade::Neighbour& each : draft.candidates[node].upgrade.precedes) add(each, false);
  }
}

}  // namespace

graph::Resolution order_of(const Draft& draft) {
  Nodes wanted;
  Nodes leaving;
  Objects manifests;
  for (Node node = 0; node < draft.candidates.size(); ++node) {
    (draft.candidates[node].leaves() ? leaving : wanted).push_back(node);
    if (!draft.candidates[node].leaves()) manifests.push_back(draft.candidates[node].object);
  }
  Rules rules = declared_order(draft);
  order_upgrades(draft, rules);
  // The draft begins with the manifests, so their positions are the same.
  append(rules, order::deploy_dependencies(manifests, draft.discovery));
  if (!leaving.empty()) order_removals(draft, rules);
  if (draft.options.goal == Goal::deploy && !wanted.empty() && !leaving.empty())
    order_pruning(draft, wanted, leaving, rules);
  for (const Node last : Nodes(leaving)) {
    if (!draft.candidates[last].deletes() || !draft.is_record_namespace(draft.candidates[last])) continue;
    // Stronger than what a user declares, or the record would go while there is still something to find through it.
    std::erase(leaving, last);
    for (graph::Rule& rule : rules) std::erase(rule.first, last);
    rules.push_back(
        {leaving, {last}, Need::settled, Strength::hard, "it holds the app's record", graph::Cause::used_namespace});
  }
  return graph::resolve(draft.candidates.size(), std::move(rules));
}

}  // namespace davit::plan
