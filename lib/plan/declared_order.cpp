// The order that policies ask for: groups, hooks and waves; and that of taking an app from another tool.
#include <fmt/core.h>

#include "kinds/workloads.hpp"
#include "object/other_tools.hpp"
#include "plan/hooks.hpp"
#include "plan/object_set.hpp"
#include "plan/order.hpp"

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
  const auto those = [&](Nodes nodes, bool leaving) {
    std::erase_if(nodes, [&](Node node) { return draft.candidates[node].leaves() != leaving; });
    return nodes;
  };
  const auto translated = [&](const GroupRule& rule, const Nodes& nodes) {
    // A loop among live objects must not make an app impossible to delete.
    const Strength strength = rule.of_delete && rule.of_group_deletes ? Strength::inferred : Strength::hard;
    graph::Rule order{those(groups[rule.group], rule.of_group_deletes), those(nodes, rule.of_delete), Need::settled,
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

void order_hooks(const Draft& draft, Rules& rules) {
  // Before or after the rest, then by weight; then what runs pods, one at a time by name, after what does not.
  using Turn = std::tuple<int, long long, std::string>;
  std::map<Turn, graph::Rule> turns;
  for (Node node = 0; node < draft.candidates.size() && draft.hook_phase != HookPhase::none; ++node) {
    const Candidate& each = draft.candidates[node];
    if (const auto& hook = each.policy.hook; hook && each.policy.is_hook_of(draft.hook_phase)) {
      graph::Rule& turn = turns[{hook->when(draft.hook_phase) == Hook::When::before ? -1 : 1, hook->weight,
                                 kinds::is_workload(each.id()) ? each.id().name : ""}];
      turn.then.push_back(node);
      turn.reason = fmt::format("{} of weight {}", hook_name(*hook, draft.hook_phase), hook->weight);
    } else if (!hook && !each.leaves() && !each.object.is(kinds::crd) && !each.object.is(kinds::name_space)) {
      // A hook may need a Namespace or CRD of the app, which Helm makes beforehand.
      turns[{}].then.push_back(node);
    }
  }
  const graph::Rule* earlier = nullptr;
  for (const auto& [turn, own] : turns) {
    if (earlier != nullptr) {
      rules.push_back({earlier->then, own.then, Need::settled, Strength::inferred,
                       own.reason.empty() ? earlier->reason : own.reason});
    }
    earlier = &own;
  }
}

// Each wave is ready before the next is applied, and gone before the one before it is deleted.
void order_waves(const Draft& draft, Rules& rules) {
  for (const bool leaving : {false, true}) {
    std::map<long long, Nodes> waves;
    for (Node node = 0; node < draft.candidates.size(); ++node) {
      const Candidate& each = draft.candidates[node];
      if (each.leaves() == leaving && !each.is_other_tools_record()) waves[each.policy.wave].push_back(node);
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
