// Decides which steps may start. It knows nothing of what a step does: the executor reports, and asks what is next.
#pragma once

#include <optional>
#include <queue>
#include <utility>

#include "graph/dag.hpp"

namespace davit::apply {

enum class State : std::uint8_t {
  blocked,  // Not started. In the end, a step that a failure or a halt kept from starting.
  writing,
  waiting,  // Written, and not yet ready or gone.
  settled,
  failed,
};

class Scheduler {
 public:
  // At most `concurrency` steps are writing at a time. Waiting is not limited: it costs no request.
  // The `held` steps start only once they are released.
  Scheduler(const graph::Dag& order, std::size_t concurrency, const graph::Nodes& held = {});
  void release(graph::Node step);

  // A step whose prerequisites are met, which is now writing. The one with the longest chain behind it comes first.
  std::optional<graph::Node> start_next();

  // The step gives up its turn at writing, although it has not written yet.
  void pause(graph::Node step) { set_state(step, State::waiting); }
  void written(graph::Node step);
  // What needs the step settled may start, although it is still being waited for.
  void unblock_dependents(graph::Node step);
  // Implies written().
  void settled(graph::Node step);
  void failed(graph::Node step);
  // No further step starts.
  void halt() { halted_ = true; }

  [[nodiscard]] State state(graph::Node step) const { return states_[step]; }
  [[nodiscard]] std::size_t writing() const { return writing_; }
  [[nodiscard]] std::size_t waiting() const { return waiting_; }
  // Whether nothing is under way, and nothing can start.
  [[nodiscard]] bool finished() const { return writing_ == 0 && waiting_ == 0 && (halted_ || startable_.empty()); }

 private:
  void set_state(graph::Node step, State state);
  void satisfy(graph::Node node, graph::Need need);
  void unblock(graph::Node node);

  const graph::Dag& order_;
  std::size_t concurrency_;
  std::vector<State> states_;
  std::vector<bool> written_;
  std::vector<bool> unblocked_;
  std::vector<std::size_t> unmet_;
  std::vector<std::size_t> chain_lengths_;
  std::priority_queue<std::pair<std::size_t, std::size_t>>
      startable_;  // Chain length, and the step counted from the end.
  std::size_t writing_ = 0;
  std::size_t waiting_ = 0;
  bool halted_ = false;
};

}  // namespace davit::apply
