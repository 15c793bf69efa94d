#include "apply/scheduler.hpp"

#include <algorithm>

#include "base/containers.hpp"

namespace davit::apply {

using graph::Need;
using graph::Node;

Scheduler::Scheduler(const graph::Dag& order, std::size_t concurrency, const graph::Nodes& held)
    : order_(order),
      concurrency_(concurrency),
      states_(order.members()),
      written_(order.members()),
      unblocked_(order.members()),
      unmet_(order.size()),
      chain_lengths_(order.size()) {
  std::vector<Node> nodes = order.sorted();
  std::ranges::reverse(nodes);
  for (const Node node : nodes) {
    unmet_[node] = order.into(node).size();
    for (const std::size_t edge : order.into(node)) {
      std::size_t& length = chain_lengths_[order.edges()[edge].from];
      length = std::max(length, chain_lengths_[node] + (order.is_junction(node) ? 0 : 1));
    }
  }
  for (const Node step : held) ++unmet_[step];
  // Unblocking a junction meets the prerequisites of others.
  for (const Node node : filtered(nodes, [this](Node each) { return unmet_[each] == 0; })) unblock(node);
}

void Scheduler::release(Node step) {
  if (--unmet_[step] == 0) unblock(step);
}

std::optional<Node> Scheduler::start_next() {
  if (halted_ || startable_.empty() || writing_ >= concurrency_) return std::nullopt;
  const Node step = order_.size() - startable_.top().second;
  startable_.pop();
  set_state(step, State::writing);
  return step;
}

void Scheduler::written(Node step) {
  if (written_[step] || (states_[step] != State::writing && states_[step] != State::waiting)) return;
  written_[step] = true;
  set_state(step, State::waiting);
  satisfy(step, Need::written);
}

void Scheduler::settled(Node step) {
  written(step);
  if (states_[step] != State::waiting) return;
  set_state(step, State::settled);
  unblock_dependents(step);
}

void Scheduler::unblock_dependents(Node step) {
  if (unblocked_[step]) return;
  unblocked_[step] = true;
  satisfy(step, Need::settled);
}

void Scheduler::failed(Node step) { set_state(step, State::failed); }

void Scheduler::set_state(Node step, State state) {
  if (states_[step] == State::writing) --writing_;
  if (states_[step] == State::waiting) --waiting_;
  states_[step] = state;
  if (state == State::writing) ++writing_;
  if (state == State::waiting) ++waiting_;
}

void Scheduler::satisfy(Node node, Need need) {
  for (const std::size_t index : order_.out_of(node)) {
    const graph::Edge& edge = order_.edges()[index];
    if (edge.need == need && --unmet_[edge.to] == 0) unblock(edge.to);
  }
}

void Scheduler::unblock(Node node) {
  if (order_.is_junction(node)) {
    satisfy(node, Need::written);
    satisfy(node, Need::settled);
  } else {
    startable_.emplace(chain_lengths_[node], order_.size() - node);
  }
}

}  // namespace davit::apply
