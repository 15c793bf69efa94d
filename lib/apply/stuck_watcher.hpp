// Looks for the causes of deletes that a run has been waiting for, while it goes on waiting.
#pragma once

#include "apply/waiter.hpp"
#include "diagnosis/chain.hpp"

namespace davit::apply {

class StuckWatcher {
 public:
  // Called when a step's chain is first known to be stuck, and whenever its causes change.
  using OnStuck = std::function<void(const plan::Step&, const Diagnostic&)>;

  // The discovery must outlive it.
  StuckWatcher(kube::Client& client, const Discovery& discovery, OnStuck on_stuck)
      : batch_(client), discovery_(discovery), on_stuck_(std::move(on_stuck)) {}

  // To be called often. It looks ever more seldom.
  void look(const Waiter& waiter);

 private:
  using Clock = std::chrono::steady_clock;

  void report(const std::vector<Waiter::Held>& held, const diagnosis::Findings& findings);

  kube::Batch batch_;
  const Discovery& discovery_;
  OnStuck on_stuck_;
  plan::ClusterState cluster_;
  bool is_looking_ = false;
  Clock::time_point asked_ = Clock::now();
  std::map<ObjectId, std::pair<Clock::time_point, Duration>> next_looks_;  // With the pause before each.
  std::map<ObjectId, std::string> told_;
};

}  // namespace davit::apply
