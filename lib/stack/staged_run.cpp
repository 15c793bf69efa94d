#include "stack/staged_run.hpp"

namespace davit::stack {

StagedRun::StagedRun(std::function<bool(const Gate&)> run) {
  const Gate gate = [this](plan::PruneStage stage) {
    const std::scoped_lock lock(mutex_);
    asked_ = stage;
    changed_.notify_one();
    if (is_given_up_) return kube::WriteGate::never;
    return stage <= allowed_ ? kube::WriteGate::now : kube::WriteGate::later;
  };
  std::packaged_task<bool(const Gate&)> task(std::move(run));
  result_ = task.get_future();
  thread_ = std::jthread([this, gate, task = std::move(task)]() mutable {
    task(gate);
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
    changed_.notify_one();
  });
}

StagedRun::~StagedRun() {
  const std::scoped_lock lock(mutex_);
  is_given_up_ = true;
}

bool StagedRun::go_on(std::optional<plan::PruneStage> stage) {
  std::unique_lock lock(mutex_);
  allowed_ = stage;
  changed_.wait(lock, [this] { return has_ended_ || asked_ > allowed_; });
  return !has_ended_ || result_.get();
}

}  // namespace davit::stack
