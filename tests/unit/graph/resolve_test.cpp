#include "graph/resolve.hpp"

#include <random>
#include <set>

#include <doctest/doctest.h>

namespace davit::graph {
namespace {

using Pairs = std::set<std::pair<Node, Node>>;

Pairs pairs_of(const Dag& dag) {
  Pairs pairs;
  for (Node node = 0; node < dag.members(); ++node) {
    for (const Edge& edge : dag.prerequisites(node)) pairs.emplace(edge.from, edge.to);
  }
  return pairs;
}

// The definition: every pair in turn, unless it would close a cycle.
Pairs one_pair_at_a_time(std::size_t size, const std::vector<Rule>& rules) {
  Dag dag(size);
  for (const Rule& rule : rules) {
    for (const Node to : rule.then) {
      for (const Node from : rule.first) {
        if (!dag.reachable_from(to)[from]) dag.add({from, to});
      }
    }
  }
  return pairs_of(dag);
}

TEST_CASE("a cycle of hard rules is spelled out, also through a group") {
  const Resolution result = resolve(5, {{{0, 3}, {1, 4}, Need::written, Strength::hard, "a"},
                                        {{1}, {2}, Need::written, Strength::hard, "b"},
                                        {{2}, {0}, Need::written, Strength::hard, "c"}});
  std::string loop;
  for (const Edge& edge : result.cycle) loop += std::to_string(edge.from) + edge.reason;
  CHECK(loop == "0a1b2c");
}

TEST_CASE("an inferred edge gives way to a hard one, visibly; a fallback gives way silently") {
  const Resolution result = resolve(2, {{{1}, {0}, Need::written, Strength::fallback, "quiet"},
                                        {{1}, {0}, Need::written, Strength::inferred, "guess"},
                                        {{0}, {1}, Need::written, Strength::hard, "law"}});
  CHECK(pairs_of(result.dag) == Pairs{{0, 1}});
  REQUIRE(result.dropped.size() == 1);
  CHECK(result.dropped[0].reason == "guess");
}

TEST_CASE("a rule between groups takes a linear number of edges") {
  Rule rule;
  for (Node node = 0; node < 2000; ++node) (node < 1000 ? rule.first : rule.then).push_back(node);
  CHECK(resolve(2000, {rule}).dag.edges().size() == 2000);
}

TEST_CASE("property: rules between groups lose exactly the pairs that would close a cycle") {
  for (unsigned seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::size_t size = 2 + (random() % 12);
    std::vector<Rule> rules(random() % 8);
    for (Rule& rule : rules) {
      for (Node node = 0; node < size; ++node) {
        if (random() % 5 == 0) rule.first.push_back(node);
        if (random() % 5 == 0) rule.then.push_back(node);
      }
    }
    const Dag dag = resolve(size, rules).dag;
    CHECK(dag.sorted().size() == dag.size());
    CHECK(pairs_of(dag) == one_pair_at_a_time(size, rules));
  }
}

}  // namespace
}  // namespace davit::graph
