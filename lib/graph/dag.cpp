#include "graph/dag.hpp"

#include <algorithm>
#include <queue>
#include <utility>

namespace davit::graph {

Node Dag::add_junction() {
  into_.emplace_back();
  out_of_.emplace_back();
  return size() - 1;
}

void Dag::add(Edge edge) {
  into_[edge.to].push_back(edges_.size());
  out_of_[edge.from].push_back(edges_.size());
  edges_.push_back(std::move(edge));
}

std::vector<Node> Dag::sorted() const {
  // Junctions pass at once, so that they do not hold back a low node.
  const auto later = [this](Node a, Node b) { return is_junction(a) == is_junction(b) ? a > b : is_junction(b); };
  std::priority_queue<Node, std::vector<Node>, decltype(later)> free(later);
  std::vector<std::size_t> unmet(size());
  for (Node node = 0; node < size(); ++node) {
    unmet[node] = into_[node].size();
    if (unmet[node] == 0) free.push(node);
  }
  std::vector<Node> order;
  while (!free.empty()) {
    order.push_back(free.top());
    free.pop();
    for (const std::size_t edge : out_of_[order.back()])
      if (--unmet[edges_[edge].to] == 0) free.push(edges_[edge].to);
  }
  return order;
}

std::vector<bool> Dag::reachable_from(Node start) const {
  std::vector<bool> seen(size());
  seen[start] = true;
  std::vector<Node> open{start};
  while (!open.empty()) {
    const Node node = open.back();
    open.pop_back();
    for (const std::size_t edge : out_of_[node]) {
      const Node next = edges_[edge].to;
      if (!seen[next]) open.push_back(next);
      seen[next] = true;
    }
  }
  return seen;
}

std::vector<Edge> Dag::prerequisites(Node node) const {
  std::vector<Edge> found;
  for (const std::size_t index : into_[node]) {
    const Edge& edge = edges_[index];
    if (!is_junction(edge.from)) {
      found.push_back(edge);
      continue;
    }
    for (const std::size_t inner : into_[edge.from]) {
      found.push_back({edges_[inner].from, node, edges_[inner].need, edge.reason, edge.cause});
    }
  }
  return found;
}

std::vector<Edge> Dag::dependents(Node node) const {
  std::vector<Edge> found;
  for (const std::size_t index : out_of_[node]) {
    const Edge& edge = edges_[index];
    if (!is_junction(edge.to)) {
      found.push_back(edge);
      continue;
    }
    for (const std::size_t inner : out_of_[edge.to])
      found.push_back({node, edges_[inner].to, edge.need, edge.reason, edge.cause});
  }
  return found;
}

Dag Dag::reduced() const {
  Dag result(members_);
  while (result.size() < size()) result.add_junction();
  std::vector<std::size_t> ranks(size());
  std::size_t rank = 0;
  for (const Node node : sorted()) ranks[node] = rank++;
  std::vector<Node> reached_from(size(), size());
  for (Node node = 0; node < size(); ++node) {
    // The latest prerequisite first: it may imply the earlier ones, and they cannot imply it.
    std::vector<std::size_t> incoming = into_[node];
    std::ranges::sort(incoming, {},
                      [&](std::size_t index) { return std::pair(size() - ranks[edges_[index].from], index); });
    for (const std::size_t index : incoming) {
      if (reached_from[edges_[index].from] == node) continue;
      result.add(edges_[index]);
      for (std::vector<Node> open{edges_[index].from}; !open.empty() && incoming.size() > 1;) {
        const Node next = open.back();
        open.pop_back();
        if (std::exchange(reached_from[next], node) == node) continue;
        for (const std::size_t earlier : into_[next]) open.push_back(edges_[earlier].from);
      }
    }
  }
  return result;
}

}  // namespace davit::graph
