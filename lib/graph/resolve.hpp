// Turns ordering rules, which may contradict each other, into a DAG.
#pragma once

#include "graph/dag.hpp"

namespace davit::graph {

// What happens to an edge that would close a cycle.
enum class Strength : std::uint8_t {
  hard,      // The cycle is an error.
  inferred,  // The edge is dropped, and reported.
  fallback,  // The edge is dropped silently: it holds only where nothing says otherwise.
};

// Every node of `then` waits for every node of `first`, itself excepted.
struct Rule {
  std::vector<Node> first;
  std::vector<Node> then;
  Need need = Need::written;
  Strength strength = Strength::inferred;
  std::string reason;
  Cause cause = Cause::other;
};

struct Resolution {
  Dag dag;
  std::vector<Edge> dropped;
  std::vector<Edge> cycle;  // A loop of hard edges, each leading to the next. If there is one, `dag` is incomplete.
};

// Stronger rules win over weaker ones, and earlier rules over later ones of the same strength. A rule between groups
// loses only the pairs that would close a cycle.
Resolution resolve(std::size_t members, std::vector<Rule> rules);

}  // namespace davit::graph
