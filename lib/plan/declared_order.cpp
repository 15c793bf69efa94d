// The order that policies ask for: groups, hooks and waves; and that of taking an app from another tool.
#include <fmt/core.h>

#include "kinds/workloads.hpp"
#include "object/other_tools.hpp"
#include "order/dependencies.hpp"
#include "plan/hooks.hpp"
#include "plan/step_order.hpp"

namespace davit::plan {
namespace {

// The other tool's records go last, the one that finds the rest at the very end, so that an interrupted run resumes.
// A claim goes after the StatefulSet that would make it again.
void order_takeover(const Draft& draft, Rules& rules) {
  std::array<Nodes, 3> turns;
  for (Node node = 0; node < draft.candidates.size(); ++node) {
    const Candidate& each = draft.candidates[node];
    if (each.is_other_tools_record()) {
      turns.at(each.object.labels().contains(kapp_record_label) ? 2 : 1).push_back(node);
    } else if (!draft.is_record_namespace(each) || (each.action != Action::create && !each.deletes())) {
      turns[0].push_back(node);
    }
    if (!each.leaves() || !each.previous_owner || !each.object.is(kinds::claim)) continue;
    for (Node maker = 0; maker < draft.candidates.size(); ++maker) {
      if (kinds::leaves_claim(draft.candidates[maker].object, each.object)) {
        rules.push_back({{maker}, {node}, Need::settled, Strength::inferred, "it made the claim"});
      }
    }
  }
  for (const auto& [first, then] : {std::pair{0U, 1U}, {0U, 2U}, {1U, 2U}}) {
    if (!turns.at(then).empty()) {
      rules.push_back({turns.at(first), turns.at(then), Need::settled, Strength::inferred, "a record goes last"});
    }
  }
}

// A rule between applies holds in reverse between deletes.
void order_groups(const Draft& draft, Rules& rules) {
  std::map<std::string, Nodes> groups;
  std::map<GroupRule, Nodes> by_rule;
  for (Node node = 0; node < draft.candidates.size(); ++node) {
    if (draft.candidates[node].is_other_tools_record()) continue;
    for (const std::string& group : draft.candidates[node].policy.groups) groups[group].push_back(node);
    for (const GroupRule& rule : draft.candidates[node].policy.group_rules) by_rule[rule].push_back(node);
  }
  const auto on_side = [&](Nodes nodes, bool leaving) {
    return filtered(std::move(nodes), [&](Node node) { return draft.candidates[node].leaves() == leaving; });
  };
  const auto translated = [&](const GroupRule& rule, const Nodes& nodes) {
    // A loop among live objects must not make an app impossible to delete.
    const Strength strength = rule.of_delete && rule.of_group_deletes ? Strength::inferred : Strength::hard;
    graph::Rule order{on_side(groups[rule.group], rule.of_group_deletes), on_side(nodes, rule.of_delete), Need::settled,
                      rule.optional ? Strength::fallback : strength, rule.text};
    if (!rule.after) std::swap(order.first, order.then);
    return order;
  };
  for (const auto& [rule, nodes] : by_rule) rules.push_back(translated(rule, nodes));
  for (const auto& [rule, nodes] : by_rule) {
    if (rule.of_delete || rule.of_group_deletes) continue;
    rules.push_back(translated({rule.text, rule.optional, true, !rule.after, true, rule.group}, nodes));
  }
}

bool runs_as_hook(const Draft& draft, const Candidate& each, Hook::When when) {
  return each.policy.hook && each.policy.is_hook_of(draft.hook_phase) && each.policy.hook->when() == when;
}

// What goes only after the post hooks: of a delete, the objects that they still need, directly or not.
std::set<Node> leaving_after_hooks(const Draft& draft) {
  std::set<Node> needed;
  const auto is_post_hook = [&](const Candidate& each) { return runs_as_hook(draft, each, Hook::When::after); };
  if (draft.options.prunes_last && std::ranges::any_of(draft.candidates, is_post_hook)) {
    for (Node node = 0; node < draft.candidates.size(); ++node) {
      if (!draft.candidates[node].is_other_tools_record()) needed.insert(node);
    }
    return needed;
  }
  Nodes open;
  for (Node node = 0; node < draft.candidates.size() && draft.hook_phase == HookPhase::delete_app; ++node) {
    if (is_post_hook(draft.candidates[node])) open.push_back(node);
    if (draft.is_record_namespace(draft.candidates[node])) needed.insert(node);
  }
  if (open.empty()) return needed;
  const Rules rules = order::named_dependencies(objects_of(draft.candidates), draft.discovery);
  std::multimap<Node, const graph::Rule*> by_dependent;
  for (const graph::Rule& rule : rules) {
    for (const Node node : rule.then) by_dependent.emplace(node, &rule);
  }
  while (!open.empty()) {
    const auto [first, last] = by_dependent.equal_range(open.back());
    open.pop_back();
    for (const graph::Rule* rule : std::ranges::subrange(first, last) | std::views::values) {
      std::ranges::copy_if(rule->first, std::back_inserter(open),
                           [&](Node node) { return needed.insert(node).second; });
    }
  }
  return needed;
}

// Helm's hooks of one weight run by name. Only what runs pods keeps that order against what one names of another.
void order_by_name(const Draft& draft, Nodes hooks, Rules& rules) {
  std::erase_if(hooks, [&](Node node) { return draft.candidates[node].policy.hook.value_or(Hook{}).is_of_argo; });
  std::ranges::stable_sort(hooks, {}, [&](Node node) {
    return std::pair(draft.candidates[node].id().name, kinds::is_workload(draft.candidates[node].id()));
  });
  for (const Strength strength : {Strength::fallback, Strength::inferred}) {
    for (std::size_t i = 1; i < hooks.size(); ++i) {
      rules.push_back({{hooks[i - 1]}, {hooks[i]}, Need::settled, strength, "hooks of one weight run by name"});
    }
    std::erase_if(hooks, [&](Node node) { return !kinds::is_workload(draft.candidates[node].id()); });
  }
}

void order_hooks(const Draft& draft, Rules& rules) {
  if (draft.hook_phase == HookPhase::none) return;
  enum Stage : std::uint8_t { pre, objects, post, needed_by_post };
  std::map<std::pair<Stage, long long>, graph::Rule> turns;
  const std::set<Node> needed = leaving_after_hooks(draft);
  for (Node node = 0; node < draft.candidates.size(); ++node) {
    const Candidate& each = draft.candidates[node];
    const auto& hook = each.policy.hook;
    if (hook && hook->has(draft.hook_phase) && hook->when() != Hook::When::during) {
      graph::Rule& turn = turns[{hook->when() == Hook::When::before ? pre : post, hook->weight}];
      turn.then.push_back(node);
      turn.reason = fmt::format("{} of weight {}", name_of(*hook), hook->weight);
    } else if (const long long* weight = find_in(draft.hook_weights, each.id())) {
      turns[{pre, *weight}].then.push_back(node);
      turns[{pre, *weight}].reason = fmt::format("hook of weight {}", *weight);
    } else if (each.leaves() && needed.contains(node)) {
      turns[{needed_by_post, 0}].then.push_back(node);
      turns[{needed_by_post, 0}].reason = "a hook needs it";
    } else if (each.leaves() ? !each.is_other_tools_record()
                             : (!hook || hook->has(draft.hook_phase)) && !each.object.is(kinds::crd) &&
                                   !each.object.is(kinds::name_space)) {
      // A hook may need a Namespace or CRD of the app, which Helm makes beforehand.
      turns[{objects, 0}].then.push_back(node);
    }
  }
  const graph::Rule* earlier = nullptr;
  for (const auto& [turn, own] : turns) {
    if (earlier != nullptr) {
      // A prune that has to come before one of the app's writes still does.
      const bool gives_way = turn.first == needed_by_post && draft.options.prunes_last;
      rules.push_back({earlier->then, own.then, Need::settled, gives_way ? Strength::fallback : Strength::inferred,
                       own.reason.empty() ? earlier->reason : own.reason});
    }
    if (turn.first == pre || turn.first == post) order_by_name(draft, own.then, rules);
    earlier = &own;
  }
}

// Each wave is ready before the next is applied, and gone before the one before it is deleted.
void order_waves(const Draft& draft, Rules& rules) {
  for (const bool leaving : {false, true}) {
    std::map<long long, Nodes> waves;
    for (Node node = 0; node < draft.candidates.size(); ++node) {
      const Candidate& each = draft.candidates[node];
      const bool has_wave =
          each.policy.hook ? runs_as_hook(draft, each, Hook::When::during) : !each.is_other_tools_record();
      if (each.leaves() == leaving && has_wave) waves[each.policy.wave].push_back(node);
    }
    const Nodes* earlier = nullptr;
    for (const auto& [wave, nodes] : waves) {
      if (earlier != nullptr) {
        rules.push_back({leaving ? nodes : *earlier, leaving ? *earlier : nodes, Need::settled, Strength::inferred,
                         fmt::format("sync wave {}", wave)});
      }
      earlier = &nodes;
    }
  }
}

}  // namespace

std::vector<graph::Rule> declared_order(const Draft& draft) {
  Rules rules;
  for (const auto source : {order_takeover, order_groups, order_hooks, order_waves}) source(draft, rules);
  return rules;
}

}  // namespace davit::plan
