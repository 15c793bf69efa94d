// The run of an app that prunes late. It has a thread of its own, and pauses before each stage of its prunes.
#pragma once

#include <condition_variable>
#include <future>
#include <thread>

#include "kube/client.hpp"
#include "plan/prune_stages.hpp"

namespace davit::stack {

class StagedRun {
 public:
  using Gate = std::function<kube::WriteGate(plan::PruneStage)>;

  // `run` asks the gate before each stage, and returns whether it has succeeded.
  explicit StagedRun(std::function<bool(const Gate&)> run);
  // The stages that have not started never do. Waits for the run to end.
  ~StagedRun();
  StagedRun(const StagedRun&) = delete;
  StagedRun& operator=(const StagedRun&) = delete;

  // Lets the run go on with `stage`, if one is given, until it pauses or ends. Returns false if it has failed.
  bool go_on(std::optional<plan::PruneStage> stage = std::nullopt);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<plan::PruneStage> allowed_;
  std::optional<plan::PruneStage> asked_;
  bool has_ended_ = false;
  bool is_given_up_ = false;
  std::shared_future<bool> result_;
  std::jthread thread_;
};

}  // namespace davit::stack
