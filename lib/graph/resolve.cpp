#include "graph/resolve.hpp"

#include <limits>
#include <queue>

#include "base/containers.hpp"

namespace davit::graph {
namespace {

constexpr std::size_t none = std::numeric_limits<std::size_t>::max();

// Numbers the strongly connected components of the graph in which rule i is the node members + i (Kosaraju).
std::vector<std::size_t> components(std::size_t members, const std::vector<Rule>& rules) {
  const std::size_t size = members + rules.size();
  std::vector<std::vector<Node>> forward(size);
  std::vector<std::vector<Node>> backward(size);
  for (std::size_t i = 0; i < rules.size(); ++i) {
    backward[members + i] = rules[i].first;
    forward[members + i] = rules[i].then;
    for (const Node node : rules[i].first) forward[node].push_back(members + i);
    for (const Node node : rules[i].then) backward[node].push_back(members + i);
  }

  std::vector<Node> finished;
  std::vector<bool> seen(size);
  const auto explore = [&](Node root, std::vector<std::vector<Node>>& edges, const auto& finish) {
    if (seen[root]) return;
    seen[root] = true;
    for (std::vector<Node> path{root}; !path.empty();) {
      std::vector<Node>& next = edges[path.back()];
      if (next.empty()) {
        finish(path.back());
        path.pop_back();
        continue;
      }
      if (!seen[next.back()]) path.push_back(next.back());
      seen[next.back()] = true;
      next.pop_back();
    }
  };
  for (Node root = 0; root < size; ++root) explore(root, forward, [&](Node node) { finished.push_back(node); });

  std::vector<std::size_t> component(size);
  seen.assign(size, false);
  std::ranges::reverse(finished);
  for (const Node root : finished) explore(root, backward, [&](Node node) { component[node] = root; });
  return component;
}

// A shortest path, which must exist, with its junctions left out.
std::vector<Edge> path_between(const Dag& dag, Node start, Node goal) {
  std::vector<std::size_t> arrived_by(dag.size(), none);
  std::queue<Node> open;
  for (open.push(start); open.front() != goal; open.pop()) {
    for (const std::size_t edge : dag.out_of(open.front())) {
      const Node next = dag.edges()[edge].to;
      if (arrived_by[next] != none) continue;
      arrived_by[next] = edge;
      open.push(next);
    }
  }
  std::vector<Edge> path;
  for (Node node = goal; node != start; node = path.back().from) {
    Edge edge = dag.edges()[arrived_by[node]];
    if (dag.is_junction(edge.from)) edge.from = dag.edges()[arrived_by[edge.from]].from;
    path.push_back(edge);
  }
  std::ranges::reverse(path);
  return path;
}

class Resolver {
 public:
  explicit Resolver(std::size_t members) : result_{.dag = Dag(members)} {}

  // For groups that cannot be part of a cycle.
  void connect(const std::vector<Node>& first, const std::vector<Node>& then, const Rule& rule) {
    if (first.size() > 1 && then.size() > 1) {
      const Node junction = result_.dag.add_junction();
      for (const Node from : first) result_.dag.add({from, junction, rule.need, rule.reason, rule.cause});
      for (const Node to : then) result_.dag.add({junction, to, Need::written, rule.reason, rule.cause});
      return;
    }
    for (const Node from : first)
      for (const Node to : then) add({from, to, rule.need, rule.reason, rule.cause});
  }

  // Pair by pair. Edges into a node do not change what it reaches, so one search serves all of them.
  void connect_where_possible(const std::vector<Node>& first, const std::vector<Node>& then, const Rule& rule) {
    for (const Node to : then) {
      const std::vector<bool> after = result_.dag.reachable_from(to);
      for (const Node from : first) {
        if (from == to) continue;
        const Edge edge{from, to, rule.need, rule.reason, rule.cause};
        if (!after[from]) {
          add(edge);
        } else if (rule.strength == Strength::inferred) {
          result_.dropped.push_back(edge);
        } else if (rule.strength == Strength::hard && result_.cycle.empty()) {
          result_.cycle = path_between(result_.dag, to, from);
          result_.cycle.push_back(edge);
        }
      }
    }
  }

  Resolution take() { return std::move(result_); }

 private:
  // The first reason for a pair is kept, unless a later one asks for more.
  void add(const Edge& edge) {
    const auto [known, is_new] = needs_.try_emplace({edge.from, edge.to}, edge.need);
    if (!is_new && known->second >= edge.need) return;
    known->second = edge.need;
    result_.dag.add(edge);
  }

  Resolution result_;
  std::map<std::pair<Node, Node>, Need> needs_;
};

}  // namespace

Resolution resolve(std::size_t members, std::vector<Rule> rules) {
  std::ranges::stable_sort(rules, {}, &Rule::strength);
  const std::vector<std::size_t> component = components(members, rules);

  Resolver resolver(members);
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const Rule& rule = rules[i];
    // Only a pair that lies in the rule's own component can close a cycle.
    const auto part_of = [&](std::vector<Node> nodes, bool inside) {
      return filtered(std::move(nodes),
                      [&](Node node) { return (component[node] == component[members + i]) == inside; });
    };
    const std::vector<Node> entangled = part_of(rule.first, true);
    resolver.connect(part_of(rule.first, false), rule.then, rule);
    if (entangled.empty()) continue;
    resolver.connect(entangled, part_of(rule.then, false), rule);
    resolver.connect_where_possible(entangled, part_of(rule.then, true), rule);
  }
  return resolver.take();
}

}  // namespace davit::graph
