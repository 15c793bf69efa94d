#include "stack/order.hpp"

#include "base/text.hpp"
#include "graph/resolve.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "plan/foreign_objects.hpp"

namespace davit::stack {
namespace {

using graph::Strength;
using Role = App::Role;

graph::Rule after(graph::Node first, graph::Node then, Strength strength, std::string reason) {
  return {{first}, {then}, graph::Need::settled, strength, std::move(reason)};
}

// Those of the objects, of the file and, for an app whose objects are not known, of the record.
std::vector<Relation> all_relations(const Plan& plan, const StackRecord& record, const Relations& inferred) {
  std::map<std::string, std::size_t> by_name;
  std::map<std::pair<std::string, std::string>, std::size_t> by_entry;
  for (const std::size_t index : record.apps) {
    const Entry& entry = plan.apps[index].entry;
    by_name[entry.app.str()] = index;
    if (!entry.keys.is_null()) by_entry[{entry.target, entry.app.name}] = index;
  }
  std::vector<Relation> all;
  for (const Relation& each : inferred.all) {
    if (record.apps[each.needed] != record.own_app)
      all.push_back({record.apps[each.app], record.apps[each.needed], each.kind, each.reason});
  }
  for (const std::size_t index : record.apps) {
    const App& app = plan.apps[index];
    for (const std::string& name : texts_at(app.entry.keys, "needs"))
      all.push_back(
          {index, by_entry.at({app.entry.target, name}), Relation::Kind::required, "needs, in the stack file"});
    const auto stored = record.members_before.find(app.entry.app.str());
    if (stored == record.members_before.end() || (app.role != Role::deleted && app.errors.empty())) continue;
    for (const auto& [names, kind] : {std::pair{&stored->second.needs, Relation::Kind::helpful},
                                      {&stored->second.controllers, Relation::Kind::controller}}) {
      for (const std::string& name : *names) {
        if (by_name.contains(name)) all.push_back({index, by_name.at(name), kind, "it did when it was deployed"});
      }
    }
  }
  return all;
}

void report_loop(Plan& plan, const std::vector<graph::Edge>& loop,
                 const std::function<std::string(graph::Node)>& name_of) {
  std::vector<std::string> lines;
  for (const graph::Edge& edge : loop)
    lines.insert(lines.begin(), fmt::format("{} waits for {} ({})", name_of(edge.to), name_of(edge.from), edge.reason));
  plan.findings.error(plan::Code::cycle,
                      {.message = "these apps wait for each other",
                       .hint = join(lines, "\n") + "\nMove one of these objects into the other app, or into a third."});
}

// With the nodes as positions in `record.apps`, so that the work for one record does not grow with the others.
std::vector<graph::Edge> resolve_among(Plan& plan, const StackRecord& record, std::vector<graph::Rule> rules) {
  const auto position = [&](graph::Node app) {
    return static_cast<graph::Node>(std::ranges::lower_bound(record.apps, app) - record.apps.begin());
  };
  for (graph::Rule& rule : rules) {
    rule.first = {position(rule.first.front())};
    rule.then = {position(rule.then.front())};
  }
  const graph::Resolution order = graph::resolve(record.apps.size(), std::move(rules));
  const auto name_of = [&](graph::Node node) { return plan.apps[record.apps[node]].label; };
  if (!order.cycle.empty()) report_loop(plan, order.cycle, name_of);
  std::set<std::pair<graph::Node, graph::Node>> said;
  for (const graph::Edge& edge : order.dropped) {
    if (!plan.apps[record.apps[edge.to]].is_selected || !said.emplace(edge.from, edge.to).second) continue;
    plan.findings.warn(plan::Code::dropped_edge,
                       {fmt::format("{} does not wait for {} ({}), since that would close a loop", name_of(edge.to),
                                    name_of(edge.from), edge.reason)});
  }
  std::vector<graph::Edge> edges = order.dag.edges();
  for (graph::Edge& edge : edges) edge = {record.apps[edge.from], record.apps[edge.to], edge.need, edge.reason};
  return edges;
}

// A controller comes first: nothing else hangs for ever.
std::vector<graph::Rule> delete_rules(std::vector<Relation> relations) {
  std::ranges::stable_sort(relations, {}, [](const Relation& each) {
    return each.kind == Relation::Kind::controller ? -1 : static_cast<int>(each.kind);
  });
  std::vector<graph::Rule> rules;
  rules.reserve(relations.size());
  for (const Relation& each : relations) {
    const bool matters = each.kind == Relation::Kind::controller || each.kind == Relation::Kind::required;
    rules.push_back(after(each.app, each.needed, matters ? Strength::inferred : Strength::fallback, each.reason));
  }
  return rules;
}

void settle_needs(Plan& plan, StackRecord& record, const std::vector<Relation>& relations) {
  constexpr std::array strengths{Strength::hard, Strength::inferred, Strength::fallback};
  std::vector<graph::Rule> rules;
  std::vector<Relation> of_deletes;
  const auto is_deleted = [&](std::size_t app) { return plan.apps[app].role == Role::deleted; };
  for (const Relation& each : relations) {
    if (is_deleted(each.app) && is_deleted(each.needed)) of_deletes.push_back(each);
    if (!is_deleted(each.app) && !is_deleted(each.needed) && each.kind != Relation::Kind::controller)
      rules.push_back(after(each.needed, each.app, strengths.at(static_cast<std::size_t>(each.kind)), each.reason));
  }
  std::set<std::pair<std::size_t, std::size_t>> kept;
  for (const graph::Edge& edge : resolve_among(plan, record, std::move(rules))) kept.emplace(edge.to, edge.from);
  for (const Relation& each : relations) {
    if (each.kind == Relation::Kind::controller || is_deleted(each.app) || is_deleted(each.needed) ||
        kept.contains({each.app, each.needed}))
      plan.apps[each.app].needs.push_back(each);
  }
  record.delete_order = resolve_among(plan, record, delete_rules(std::move(of_deletes)));
}

void select_needs(Plan& plan, std::size_t index) {
  for (const Relation& need : plan.apps[index].needs) {
    App& needed = plan.apps[need.needed];
    if (needed.is_selected || need.kind == Relation::Kind::controller || needed.entry.keys.is_null()) continue;
    needed.is_selected = true;
    select_needs(plan, need.needed);
  }
}

void check_needs(Plan& plan, const App& app) {
  std::set<std::size_t> said;
  for (const Relation& need : app.needs) {
    const App& needed = plan.apps[need.needed];
    const bool is_missing = app.is_selected && app.role == Role::deployed && needed.role == Role::deployed &&
                            !needed.is_selected && need.kind != Relation::Kind::controller &&
                            !is_deployed(needed.record());
    const bool stays = app.role == Role::deployed || (!app.is_selected && app.record() != nullptr);
    const bool is_taken_away = stays && needed.role == Role::deleted && needed.is_selected &&
                               needed.record() != nullptr &&
                               (need.kind != Relation::Kind::webhook || plan.options.deletes()) &&
                               !plan.options.base.options.ignores_dependents;
    if ((!is_missing && !is_taken_away) || !said.insert(need.needed).second) continue;
    if (is_missing) {
      plan.findings.error(plan::Code::stack,
                          {fmt::format("{} needs {}, which is not deployed ({})", app.label, needed.label, need.reason),
                           app.entry.where, "--with-needs deploys that too."});
    } else {
      plan.findings.error(plan::Code::dependents, {.message = fmt::format("{} would be deleted, but {} needs it ({})",
                                                                          needed.label, app.label, need.reason),
                                                   .hint = "Delete that too, or pass --ignore-dependents."});
    }
  }
}

// Another app may still be using what one prunes. Its own custom resources go at once, before their controllers do.
void hold_back_prunes(Plan& plan, const StackRecord& record) {
  std::set<std::size_t> deleting;
  std::set<std::string> needed_by_writers;
  for (const std::size_t index : record.apps) {
    const App& app = plan.apps[index];
    if (!app.prepared || app.role == Role::namespaces || !app.prepared->plan.writes()) continue;
    const auto is_finalized = [](const plan::Step& step) { return step.deletes() && kinds::is_custom(step.id()); };
    if (std::ranges::any_of(app.prepared->plan.steps, is_finalized)) deleting.insert(index);
    if (const auto stored = record.members_before.find(app.entry.app.str()); stored != record.members_before.end())
      needed_by_writers.insert(stored->second.needs.begin(), stored->second.needs.end());
  }
  for (const std::size_t index : record.apps) {
    App& app = plan.apps[index];
    if (app.role != Role::deployed || !app.prepared ||
        (deleting.size() == deleting.count(index) && !needed_by_writers.contains(app.entry.app.str())))
      continue;
    for (const plan::Step& step : app.prepared->plan.steps) {
      if (step.leaves() && !step.is_other_tools_record() && !kinds::is_custom(step.id()))
        app.late_prunes.insert(step.id());
    }
  }
}

// The steps of each connection, with its own first.
std::vector<graph::Nodes> add_steps(Plan& plan) {
  std::vector<graph::Nodes> by_connection(plan.connections.size());
  for (std::size_t index = 0; index < plan.apps.size(); ++index) plan.steps.push_back({Step::Kind::app, index});
  for (std::size_t index = 0; index < plan.connections.size(); ++index) {
    by_connection[index].push_back(plan.steps.size());
    plan.steps.push_back({Step::Kind::target, index});
  }
  for (std::size_t index = 0; index < plan.apps.size(); ++index) {
    const App& app = plan.apps[index];
    if (app.role != Role::namespaces) by_connection[app.connection].push_back(index);
    if (app.late_prunes.empty()) continue;
    by_connection[app.connection].push_back(plan.steps.size());
    plan.steps.push_back({Step::Kind::late_prunes, index});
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
  for (const App& app : plan.apps) {
    for (const Relation& need : app.needs) {
      if (app.role == Role::deployed && plan.apps[need.needed].role == Role::deployed &&
          need.kind != Relation::Kind::controller)
        rules.push_back(after(need.needed, need.app, Strength::hard, need.reason));
    }
  }
  for (const StackRecord& record : plan.records) {
    for (const graph::Edge& edge : record.delete_order)
      rules.push_back(after(edge.from, edge.to, Strength::inferred, edge.reason));
  }
}

// As within an app, what goes does so only once all that stays has succeeded.
void order_deletes(const Plan& plan, const graph::Nodes& nodes, std::vector<graph::Rule>& rules) {
  std::array<graph::Nodes, 3> turns;
  for (const graph::Node node : nodes | std::views::drop(1)) {
    const Step& step = plan.steps[node];
    const App& app = plan.apps[step.index];
    turns.at(step.kind == Step::Kind::late_prunes ? 2 : (app.role == Role::deleted ? 1 : 0)).push_back(node);
    for (const std::size_t taker : app.moves | std::views::values) {
      if (app.role == Role::deleted && plan.apps[taker].role == Role::deployed)
        rules.push_back(after(taker, node, Strength::hard, "its objects move there"));
    }
  }
  for (const auto& [first, then] : {std::pair{0U, 1U}, {0U, 2U}, {1U, 2U}})
    rules.push_back({turns.at(first), turns.at(then), graph::Need::settled, Strength::hard,
                     "deleting follows a successful deploy"});
}

}  // namespace

Relations relate_apps(Plan& plan, StackRecord& record) {
  std::vector<AppObjects> apps;
  Discovery discovery = plan.connections[plan.apps[record.apps.front()].connection].discovery;
  for (const std::size_t index : record.apps) {
    const App& app = plan.apps[index];
    apps.push_back({app.objects, app.role == Role::deleted});
    kinds::add_defined_kinds(discovery, app.objects);
    if (app.role != Role::namespaces) apps.back().objects.push_back(bare_manifest(plan::record_id(app.entry.app)));
  }
  Relations inferred = relations_of(apps, discovery);
  if (plan.options.group) return inferred;
  settle_needs(plan, record, all_relations(plan, record, inferred));
  for (const std::size_t index : record.apps) {
    if (plan.options.selection.with_needs && plan.apps[index].is_selected) select_needs(plan, index);
  }
  for (const std::size_t index : record.apps) {
    if (!plan.options.stops_at_order && !plan.options.of_drift) check_needs(plan, plan.apps[index]);
  }
  return inferred;
}

bool is_deployed(const state::Record* record) {
  return record != nullptr && !record->revisions.empty() && record->revisions.back().outcome == plan::outcome_succeeded;
}

plan::Members members_after(const Plan& plan, const StackRecord& record) {
  plan::Members members = record.members_before;
  std::set<std::string> known;
  for (const std::size_t index : record.apps) known.insert(plan.apps[index].entry.app.str());
  for (const std::size_t index : record.apps) {
    const App& app = plan.apps[index];
    if (!app.is_selected || app.role == Role::namespaces || !record.own_app || plan.options.of_drift) continue;
    if (app.role == Role::deleted) {
      members.erase(app.entry.app.str());
      continue;
    }
    plan::Member& member = members[app.entry.app.str()];
    member.target = app.entry.target;
    // What it needs of a target that this run has not looked at is as it was.
    for (std::set<std::string>* names : {&member.needs, &member.controllers})
      std::erase_if(*names, [&](const std::string& name) {
        return known.contains(name) || !record.members_before.contains(name);
      });
    for (const Relation& need : app.needs) {
      const App& needed = plan.apps[need.needed];
      if (needed.role == Role::deployed)
        (need.kind == Relation::Kind::controller ? member.controllers : member.needs).insert(needed.entry.app.str());
    }
  }
  return members;
}

void order_steps(Plan& plan) {
  for (const StackRecord& record : plan.records) hold_back_prunes(plan, record);
  const std::vector<graph::Nodes> by_connection = add_steps(plan);
  std::vector<graph::Rule> rules;
  order_targets(plan, by_connection, plan.options.deletes(), rules);
  for (const graph::Nodes& nodes : by_connection) order_deletes(plan, nodes, rules);
  order_apps(plan, rules);
  // An app prunes before those that it needed do.
  std::map<std::pair<std::size_t, std::string>, graph::Node> late;
  for (graph::Node node = 0; node < plan.steps.size(); ++node) {
    if (const Step& step = plan.steps[node]; step.kind == Step::Kind::late_prunes)
      late[{plan.connections[plan.apps[step.index].connection].record, plan.apps[step.index].entry.app.str()}] = node;
  }
  for (const auto& [key, node] : late) {
    const plan::Members& members = plan.records[key.first].members_before;
    for (const std::string& name :
         members.contains(key.second) ? members.at(key.second).needs : std::set<std::string>{}) {
      if (late.contains({key.first, name}))
        rules.push_back(after(node, late.at({key.first, name}), Strength::fallback, "it needed that"));
    }
  }
  graph::Resolution order = graph::resolve(plan.steps.size(), std::move(rules));
  plan.order = std::move(order.dag);
  if (order.cycle.empty()) return;
  report_loop(plan, order.cycle, [&](graph::Node node) {
    const Step& step = plan.steps[node];
    return step.kind == Step::Kind::target ? "the target " + plan.connections[step.index].target.name
                                           : plan.apps[step.index].label;
  });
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
    steps.push_back(plan::step_to_show(Object(ObjectId{"davit", "App", app.entry.target, app.entry.app.name}),
                                       of_delete ? plan::Action::remove : plan::Action::create, {}));
    std::ranges::copy_if(app.needs, std::back_inserter(relations), [&](const Relation& each) {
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
