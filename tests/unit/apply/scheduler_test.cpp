#include "apply/scheduler.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include <doctest/doctest.h>

#include "graph/resolve.hpp"

namespace davit::apply {
namespace {

using graph::Need;
using graph::Node;

// Rules that all point forward in a hidden order, so that none is dropped.
std::vector<graph::Rule> random_rules(std::size_t size, std::mt19937& random) {
  std::vector<Node> hidden(size);
  std::iota(hidden.begin(), hidden.end(), 0);
  std::ranges::shuffle(hidden, random);
  std::vector<graph::Rule> rules(random() % (2 * size));
  for (graph::Rule& rule : rules) {
    const std::size_t cut = random() % size;
    for (std::size_t i = 0; i < size; ++i) {
      if (random() % size < 3) (i < cut ? rule.first : rule.then).push_back(hidden[i]);
    }
    rule.need = random() % 2 == 0 ? Need::written : Need::settled;
  }
  return rules;
}

// Plays the executor, and judges the scheduler by the rules themselves, not by the graph made from them.
class Simulation {
 public:
  explicit Simulation(unsigned seed)
      : random_(seed),
        size_(1 + (random_() % 30)),
        limit_(1 + (random_() % 6)),
        rules_(random_rules(size_, random_)),
        order_(graph::resolve(size_, rules_).dag),
        scheduler_(order_, limit_),
        started_(size_),
        written_(size_),
        settled_(size_) {}

  void run() {
    for (start_all(); !under_way_.empty(); start_all()) {
      CHECK_FALSE(scheduler_.finished());
      advance_one();
    }
    CHECK(scheduler_.finished());
  }

 private:
  [[nodiscard]] bool may_start(Node node) const {
    return std::ranges::all_of(rules_, [&](const graph::Rule& rule) {
      return std::ranges::count(rule.then, node) == 0 || std::ranges::all_of(rule.first, [&](Node first) {
               return rule.need == Need::written ? written_[first] : settled_[first];
             });
    });
  }

  void start_all() {
    while (const auto node = scheduler_.start_next()) {
      REQUIRE(may_start(*node));
      REQUIRE_FALSE(started_[*node]);
      started_[*node] = true;
      under_way_.push_back(*node);
    }
    const auto writing =
        static_cast<std::size_t>(std::ranges::count_if(under_way_, [&](Node node) { return !written_[node]; }));
    REQUIRE(writing <= limit_);
    for (Node node = 0; node < size_ && writing < limit_; ++node) REQUIRE((started_[node] || !may_start(node)));
  }

  void advance_one() {
    const Node node = under_way_[random_() % under_way_.size()];
    const unsigned luck = random_() % 10;
    if (luck == 0) {
      scheduler_.failed(node);
    } else if (luck < 6 && !written_[node]) {
      written_[node] = true;
      scheduler_.written(node);
      return;
    } else {
      written_[node] = settled_[node] = true;
      scheduler_.settled(node);
    }
    std::erase(under_way_, node);
  }

  std::mt19937 random_;
  std::size_t size_;
  std::size_t limit_;
  std::vector<graph::Rule> rules_;
  graph::Dag order_;
  Scheduler scheduler_;
  std::vector<bool> started_;
  std::vector<bool> written_;
  std::vector<bool> settled_;
  std::vector<Node> under_way_;
};

TEST_CASE("property: whatever fails, no step starts before its prerequisites, and none is held back after them") {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    Simulation(seed).run();
  }
}

TEST_CASE("the longest chain starts first, and nothing starts after a halt") {
  graph::Dag order(3);
  order.add({1, 2});
  Scheduler scheduler(order, 1);
  CHECK(scheduler.start_next() == 1);
  scheduler.halt();
  scheduler.settled(1);
  CHECK_FALSE(scheduler.start_next());
  CHECK(scheduler.finished());
}

}  // namespace
}  // namespace davit::apply
