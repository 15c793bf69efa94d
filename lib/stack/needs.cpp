#include "stack/needs.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/crd.hpp"
#include "plan/foreign_objects.hpp"
#include "stack/read_apps.hpp"

namespace davit::stack {
namespace {

using graph::Strength;
using Role = App::Role;

// The needs among the apps of one record.
class NeedFinder {
 public:
  NeedFinder(const Apps& apps, const StackRecord& record, const Options& options, Needs& result)
      : apps_(apps), record_(record), options_(options), result_(result) {
    for (const std::size_t index : record.apps) {
      const Entry& entry = apps[index].entry;
      by_name_[entry.app.str()] = index;
      if (!apps[index].is_in_file()) continue;
      for (const std::string& name : {entry.app.name, entry.app.str()})
        in_file_.emplace(std::pair(entry.target, name), index);
    }
  }

  void run(const std::vector<Objects>& objects) {
    std::vector<Relation> relations = inferred_from(objects);
    if (!options_.group) {
      for (const std::size_t index : record_.apps) add_declared(index, relations);
      settle(relations);
      for (const std::size_t index : record_.apps) {
        if (options_.selection.with_needs && result_.is_selected[index]) select_needs(index);
      }
      for (const std::size_t index : record_.apps) {
        if (!options_.stops_at_order && !options_.of_drift) check(index);
      }
    }
    result_.members.push_back(record_.own_app && !options_.of_drift ? members_after() : record_.members);
  }

 private:
  [[nodiscard]] bool is_deleted(std::size_t app) const { return apps_[app].role == Role::deleted; }

  std::vector<Relation> inferred_from(const std::vector<Objects>& objects) {
    std::vector<AppObjects> all;
    Discovery discovery = record_.cluster.discovery;
    for (const std::size_t index : record_.apps) {
      all.push_back({objects[index], is_deleted(index)});
      kinds::add_defined_kinds(discovery, objects[index]);
      if (index != record_.own_app)
        all.back().objects.push_back(bare_manifest(plan::record_id(apps_[index].entry.app)));
    }
    Relations found = relations_of(all, discovery);
    for (std::size_t position = 0; position < record_.apps.size(); ++position) {
      for (auto& [id, named] : found.named[position]) named.first = record_.apps[named.first];
      result_.named[record_.apps[position]] = std::move(found.named[position]);
    }
    for (Relation& each : found.all) each = {record_.apps[each.app], record_.apps[each.needed], each.kind, each.reason};
    std::erase_if(found.all, [&](const Relation& each) { return each.needed == record_.own_app; });
    return std::move(found.all);
  }

  // By the file, by a chart's lookups and, for an app whose objects are not known, by the record.
  void add_declared(std::size_t index, std::vector<Relation>& all) const {
    const App& app = apps_[index];
    const auto add = [&](const std::vector<std::string>& names, Relation::Kind kind, const char* reason) {
      for (const std::string& name : names) {
        for (auto [each, last] = in_file_.equal_range({app.entry.target, name}); each != last; ++each)
          all.push_back({index, each->second, kind, reason});
      }
    };
    const bool is_release = app.entry.origin == Entry::Origin::helmfile;
    add(app.entry.needs, Relation::Kind::required, is_release ? "needs, in the helmfile" : "needs, in the stack file");
    add(app.entry.after, app.entry.revision ? Relation::Kind::helpful : Relation::Kind::order,
        app.entry.revision ? "it did in that revision" : "its helmfile comes later");
    for (const auto& [id, other] : looked_up_by(app))
      all.push_back(
          {index, by_name_.at(other), Relation::Kind::helpful, "its chart looks up " + id.str(app.entry.app.ns)});
    const auto stored = record_.members.find(app.entry.app.str());
    if (stored == record_.members.end() || (!is_deleted(index) && app.errors.empty())) return;
    for (const auto& [names, kind] : {std::pair{&stored->second.needs, Relation::Kind::helpful},
                                      {&stored->second.controllers, Relation::Kind::controller}}) {
      for (const std::string& name : *names) {
        if (by_name_.contains(name)) all.push_back({index, by_name_.at(name), kind, "it did when it was deployed"});
      }
    }
  }

  // With the nodes as positions in the record's apps, so that the work for one record does not grow with the others.
  std::vector<graph::Edge> resolve(std::vector<graph::Rule> rules) {
    const std::vector<std::size_t>& own = record_.apps;
    for (graph::Rule& rule : rules) {
      for (graph::Node* node : {&rule.first.front(), &rule.then.front()})
        *node = static_cast<graph::Node>(std::ranges::lower_bound(own, *node) - own.begin());
    }
    const graph::Resolution order = graph::resolve(own.size(), std::move(rules));
    const auto name_of = [&](graph::Node node) { return apps_[own[node]].label; };
    if (!order.cycle.empty()) result_.findings.error(plan::Code::cycle, loop_error(order.cycle, name_of));
    std::set<std::pair<graph::Node, graph::Node>> said;
    for (const graph::Edge& edge : order.dropped) {
      if (!apps_[own[edge.to]].is_selected || !said.emplace(edge.from, edge.to).second) continue;
      result_.findings.warn(plan::Code::dropped_edge,
                            {fmt::format("{} does not wait for {} ({}), since that would close a loop",
                                         name_of(edge.to), name_of(edge.from), edge.reason)});
    }
    std::vector<graph::Edge> edges = order.dag.edges();
    for (graph::Edge& edge : edges) edge = {own[edge.from], own[edge.to], edge.need, edge.reason};
    return edges;
  }

  void settle(const std::vector<Relation>& relations) {
    constexpr std::array strengths{Strength::hard, Strength::inferred, Strength::fallback, Strength::fallback};
    const auto is_of_deploy = [&](const Relation& each) {
      return !is_deleted(each.app) && !is_deleted(each.needed) && each.kind != Relation::Kind::controller;
    };
    std::vector<graph::Rule> rules;
    std::vector<Relation> of_deletes;
    for (const Relation& each : relations) {
      if (is_deleted(each.app) && is_deleted(each.needed)) of_deletes.push_back(each);
      if (is_of_deploy(each))
        rules.push_back(after(each.needed, each.app, strengths.at(static_cast<std::size_t>(each.kind)), each.reason));
    }
    std::set<std::pair<std::size_t, std::size_t>> kept;
    for (const graph::Edge& edge : resolve(std::move(rules))) kept.emplace(edge.to, edge.from);
    for (const Relation& each : relations) {
      if (!is_of_deploy(each) || kept.contains({each.app, each.needed})) result_.of_app[each.app].push_back(each);
    }
    append(result_.delete_order, resolve(delete_rules(std::move(of_deletes))));
  }

  void select_needs(std::size_t index) {
    for (const Relation& need : result_.of_app[index]) {
      if (result_.is_selected[need.needed] || !need.is_need() || !apps_[need.needed].is_in_file()) continue;
      result_.is_selected[need.needed] = true;
      select_needs(need.needed);
    }
  }

  void check(std::size_t index) {
    const App& app = apps_[index];
    const bool is_selected = result_.is_selected[index];
    const bool stays = app.role == Role::deployed || (!is_selected && app.record() != nullptr);
    std::set<std::size_t> said;
    for (const Relation& need : result_.of_app[index]) {
      const App& needed = apps_[need.needed];
      const bool is_missing = is_selected && app.role == Role::deployed && needed.role == Role::deployed &&
                              !result_.is_selected[need.needed] && need.is_need() && !needed.is_deployed();
      const bool is_taken_away = stays && need.kind != Relation::Kind::order && is_deleted(need.needed) &&
                                 result_.is_selected[need.needed] && needed.record() != nullptr &&
                                 (need.kind != Relation::Kind::webhook || options_.deletes()) &&
                                 !options_.base.options.ignores_dependents;
      if ((!is_missing && !is_taken_away) || !said.insert(need.needed).second) continue;
      if (is_missing) {
        result_.findings.error(plan::Code::stack, {fmt::format("{} needs {}, which is not deployed ({})", app.label,
                                                               needed.label, need.reason),
                                                   app.entry.where, "--with-needs deploys that too."});
      } else {
        result_.findings.error(
            plan::Code::dependents,
            {.message = fmt::format("{} would be deleted, but {} needs it ({})", needed.label, app.label, need.reason),
             .hint = "Delete that too, or pass --ignore-dependents."});
      }
    }
  }

  [[nodiscard]] plan::Members members_after() const {
    plan::Members members = record_.members;
    for (const std::size_t index : record_.apps) {
      const App& app = apps_[index];
      if (result_.is_selected[index] && is_deleted(index)) members.erase(app.entry.app.str());
      if (!result_.is_selected[index] || app.role != Role::deployed) continue;
      plan::Member& member = members[app.entry.app.str()] = {
          .target = app.entry.target, .is_of_helmfile = app.entry.origin == Entry::Origin::helmfile};
      for (const Relation& need : result_.of_app[index]) {
        if (apps_[need.needed].role == Role::deployed && need.kind != Relation::Kind::order)
          (need.kind == Relation::Kind::controller ? member.controllers : member.needs)
              .insert(apps_[need.needed].entry.app.str());
      }
    }
    return members;
  }

  const Apps& apps_;
  const StackRecord& record_;
  const Options& options_;
  Needs& result_;
  std::map<std::string, std::size_t> by_name_;
  std::multimap<std::pair<std::string, std::string>, std::size_t> in_file_;  // By target and by each form of a need.
};

}  // namespace

Needs needs_of(const Apps& apps, const StackRecords& records, const std::vector<Objects>& objects,
               const Options& options) {
  Needs result;
  result.of_app.resize(apps.size());
  result.named.resize(apps.size());
  for (const App& app : apps) result.is_selected.push_back(app.is_selected);
  for (const StackRecord& record : records) NeedFinder(apps, record, options, result).run(objects);
  return result;
}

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

graph::Rule after(graph::Node first, graph::Node then, Strength strength, std::string reason) {
  return {{first}, {then}, graph::Need::settled, strength, std::move(reason)};
}

Diagnostic loop_error(const std::vector<graph::Edge>& loop, const std::function<std::string(graph::Node)>& name_of) {
  std::vector<std::string> lines;
  for (const graph::Edge& edge : loop)
    lines.insert(lines.begin(), fmt::format("{} waits for {} ({})", name_of(edge.to), name_of(edge.from), edge.reason));
  return {.message = "these apps wait for each other",
          .hint = join(lines, "\n") + "\nMove one of these objects into the other app, or into a third."};
}

}  // namespace davit::stack
