// A stack's record while a run holds its lock, which a thread of its own renews.
#pragma once

#include <thread>

#include "stack/threads.hpp"
#include "state/lock.hpp"

namespace davit::stack {

class HeldRecord {
 public:
  using Edit = std::function<void(state::Record&)>;

  // Takes the lock, and writes with it what `edit` changes. `on_lost` is called, on any thread, if another run may have
  // taken the lock.
  HeldRecord(std::shared_ptr<kube::Client> client, const AppName& name, Duration timeout, const state::LockState& dead,
             const Edit& edit, std::function<void()> on_lost);

  [[nodiscard]] const state::Record& record() const { return record_; }

  // Writes the record as `edit` leaves it, without the lock.
  ApiError unlock(const Edit& edit);

 private:
  std::shared_ptr<kube::Client> client_;
  state::Lock lock_;
  state::Record record_;
  std::jthread renewals_;
};

}  // namespace davit::stack
