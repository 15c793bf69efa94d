#include "stack/order.hpp"

#include <fmt/core.h>

#include "graph/resolve.hpp"
#include "stack/plan.hpp"

namespace davit::stack {
namespace {

using graph::Strength;
using Role = App::Role;

constexpr std::array prune_stages{plan::PruneStage::resources, plan::PruneStage::rest};

// The steps of each connection, with its own first.
std::vector<graph::Nodes> add_steps(const Plan& plan, Schedule& schedule) {
  std::vector<graph::Nodes> by_connection(plan.connections.size());
  for (std::size_t index = 0; index < plan.apps.size(); ++index) schedule.steps.push_back({Step::Kind::app, index});
  for (std::size_t index = 0; index < plan.connections.size(); ++index) {
    by_connection[index].push_back(schedule.steps.size());
    schedule.steps.push_back({Step::Kind::target, index});
  }
  for (std::size_t index = 0; index < plan.apps.size(); ++index) {
    const App& app = plan.apps[index];
    if (app.role != Role::namespaces) by_connection[app.connection].push_back(index);
    if (!prunes_late(plan, index)) continue;
    for (const plan::PruneStage stage : prune_stages) {
      by_connection[app.connection].push_back(schedule.steps.size());
      schedule.steps.push_back({Step::Kind::prunes, index, stage});
    }
  }
  return by_connection;
}

// Also through targets that are not selected.
bool needs_target(const Stack& stack, const Target& target, const std::string& other, std::set<std::string>& seen) {
  return std::ranges::any_of(target.needs, [&](const std::string& name) {
    return name == other || (seen.insert(name).second && needs_target(stack, *stack.find_target(name), other, seen));
  });
}

void order_targets(const Plan& plan, const std::vector<graph::Nodes>& by_connection, bool of_delete,
                   std::vector<graph::Rule>& rules) {
  for (std::size_t index = 0; index < by_connection.size(); ++index) {
    const graph::Nodes& nodes = by_connection[index];
    rules.push_back({{nodes.front()},
                     {nodes.begin() + 1, nodes.end()},
                     graph::Need::settled,
                     Strength::hard,
                     "it is of that target"});
    for (std::size_t earlier = 0; earlier < index; ++earlier) {
      const Target& target = plan.connections[index].target;
      if (std::set<std::string> seen; !needs_target(plan.stack, target, plan.connections[earlier].target.name, seen))
        continue;
      rules.push_back({by_connection[of_delete ? index : earlier],
                       {by_connection[of_delete ? earlier : index].front()},
                       graph::Need::settled,
                       Strength::hard,
                       fmt::format("the target {} needs {}", target.name, plan.connections[earlier].target.name)});
    }
  }
}

void order_apps(const Plan& plan, std::vector<graph::Rule>& rules) {
  for (const std::vector<Relation>& needs : plan.needs.of_app) {
    for (const Relation& need : needs) {
      if (plan.apps[need.app].role == Role::deployed && plan.apps[need.needed].role == Role::deployed &&
          need.kind != Relation::Kind::controller)
        rules.push_back(after(need.needed, need.app, Strength::hard, need.reason));
    }
  }
  for (const graph::Edge& edge : plan.needs.delete_order)
    rules.push_back(after(edge.from, edge.to, Strength::inferred, edge.reason));
}

// As within an app, what goes does so only once all that stays has succeeded.
void order_deletes(const Plan& plan, const Schedule& schedule, const graph::Nodes& nodes,
                   std::vector<graph::Rule>& rules) {
  graph::Nodes deploys;
  graph::Nodes deletes;
  std::map<plan::PruneStage, graph::Nodes> prunes;
  for (const graph::Node node : nodes | std::views::drop(1)) {
    const Step& step = schedule.steps[node];
    const App& app = plan.apps[step.index];
    graph::Nodes& of_app = app.role == Role::deleted ? deletes : deploys;
    (step.kind == Step::Kind::app ? of_app : prunes[step.stage]).push_back(node);
    for (const std::size_t taker : plan.shares[step.index].moves | std::views::values) {
      if (app.role == Role::deleted && plan.apps[taker].role == Role::deployed)
        rules.push_back(after(taker, node, Strength::hard, "its objects move there"));
    }
  }
  const auto add = [&](const graph::Nodes& first, const graph::Nodes& then, Strength strength) {
    rules.push_back({first, then, graph::Need::settled, strength, "deleting follows a successful deploy"});
  };
  const graph::Nodes& of_resources = prunes[plan::PruneStage::resources];
  const graph::Nodes& of_rest = prunes[plan::PruneStage::rest];
  add(deploys, of_resources, Strength::hard);
  add(deploys, deletes, Strength::hard);
  add(of_resources, deletes, Strength::hard);
  add(of_resources, of_rest, Strength::hard);
  add(deletes, of_rest, Strength::fallback);
}

// What an app prunes or has goes before what it needed does. A controller counts first: nothing else hangs for ever.
void order_late_prunes(const Plan& plan, const Schedule& schedule, const StackRecord& record, plan::PruneStage stage,
                       std::vector<graph::Rule>& rules) {
  std::map<std::string, graph::Node> going;
  for (graph::Node node = 0; node < schedule.steps.size(); ++node) {
    const Step& step = schedule.steps[node];
    if (step.kind == Step::Kind::target || !is_among(step.index, record.apps)) continue;
    const bool is_deleted = plan.apps[step.index].role == Role::deleted && stage == plan::PruneStage::rest;
    if (step.kind == Step::Kind::prunes ? step.stage == stage : is_deleted)
      going[plan.apps[step.index].entry.app.str()] = node;
  }
  const auto is_prune = [&](const std::string& app) {
    return schedule.steps[going.at(app)].kind == Step::Kind::prunes;
  };
  for (const auto others : {&plan::Member::controllers, &plan::Member::needs}) {
    for (const auto& [app, member] : record.members) {
      // The resources that an app prunes have gone in the stage before.
      if (others == &plan::Member::controllers && stage == plan::PruneStage::rest && going.contains(app) &&
          is_prune(app))
        continue;
      for (const std::string& name : member.*others) {
        if (going.contains(app) && going.contains(name) && (is_prune(app) || is_prune(name)))
          rules.push_back(after(going.at(app), going.at(name), Strength::inferred, "it needed that"));
      }
    }
  }
}

}  // namespace

bool prunes_late(const Plan& plan, std::size_t app) {
  const deploy::Prepared* own = plan.plan_of(app);
  return own != nullptr && plan.apps[app].role == Role::deployed &&
         std::ranges::any_of(own->plan.steps, &plan::Step::prunes);
}

Schedule schedule_of(const Plan& plan) {
  Schedule schedule;
  const std::vector<graph::Nodes> by_connection = add_steps(plan, schedule);
  std::vector<graph::Rule> rules;
  order_targets(plan, by_connection, plan.options.deletes(), rules);
  for (const graph::Nodes& nodes : by_connection) order_deletes(plan, schedule, nodes, rules);
  order_apps(plan, rules);
  for (const StackRecord& record : plan.records) {
    for (const plan::PruneStage stage : prune_stages) order_late_prunes(plan, schedule, record, stage, rules);
  }
  graph::Resolution order = graph::resolve(schedule.steps.size(), std::move(rules));
  schedule.order = std::move(order.dag);
  const auto name_of = [&](graph::Node node) {
    const Step& step = schedule.steps[node];
    return step.kind == Step::Kind::target ? "the target " + plan.connections[step.index].target.name
                                           : plan.apps[step.index].label;
  };
  if (!order.cycle.empty()) schedule.findings.error(plan::Code::cycle, loop_error(order.cycle, name_of));
  return schedule;
}

plan::Plan order_as_plan(const Plan& plan, bool of_delete) {
  std::vector<plan::Step> steps;
  std::map<std::size_t, graph::Node> nodes;
  std::map<std::string, graph::Nodes> by_target;
  std::vector<Relation> relations;
  for (std::size_t index = 0; index < plan.apps.size(); ++index) {
    const App& app = plan.apps[index];
    if (!app.is_selected || app.role == Role::namespaces) continue;
    by_target[app.entry.target].push_back(nodes[index] = steps.size());
    const bool has_namesake = std::ranges::any_of(plan.apps, [&](const App& other) {
      return &other != &app && other.entry.target == app.entry.target && other.entry.app.name == app.entry.app.name;
    });
    const std::string name = app.entry.app.name + (has_namesake ? "." + app.entry.app.ns : "");
    steps.push_back(plan::step_to_show(Object(ObjectId{"davit", "App", app.entry.target, name}),
                                       of_delete ? plan::Action::remove : plan::Action::create, {}));
    std::ranges::copy_if(plan.needs.of_app[index], std::back_inserter(relations), [&](const Relation& each) {
      return plan.apps[each.needed].is_selected && (of_delete || each.kind != Relation::Kind::controller);
    });
  }
  std::vector<graph::Rule> rules = delete_rules(std::move(relations));
  for (graph::Rule& rule : rules) {
    rule.first = {nodes.at(rule.first.front())};
    rule.then = {nodes.at(rule.then.front())};
  }
  for (const Target& target : plan.stack.targets) {
    for (const std::string& need : target.needs)
      rules.push_back({by_target[target.name], by_target[need], graph::Need::settled, Strength::hard,
                       fmt::format("the target {} needs {}", target.name, need)});
  }
  for (graph::Rule& rule : rules) {
    if (!of_delete) std::swap(rule.first, rule.then);
  }
  plan::Plan shown =
      plan::plan_to_show({.goal = of_delete ? plan::Goal::delete_app : plan::Goal::deploy}, std::move(steps));
  graph::Resolution order = graph::resolve(shown.steps.size(), std::move(rules));
  shown.order = std::move(order.dag);
  shown.dropped = std::move(order.dropped);
  return shown;
}

}  // namespace davit::stack
