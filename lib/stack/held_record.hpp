// A stack's record while a run holds its lock, which a thread of its own renews.
#pragma once

#include <thread>

#include "stack/threads.hpp"
#include "state/lock.hpp"

namespace davit::stack {

class HeldRecord {
 public:
  // Takes the lock, and enters the `coming` members and their edges beside those that there are, so that a run which is
  // killed loses track of none. `on_lost` is called, on any thread, if another run may have taken the lock.
  HeldRecord(std::shared_ptr<kube::Client> client, const AppName& name, Duration timeout, const state::LockState& dead,
             const plan::Members& coming, std::function<void()> on_lost);

  // Writes the record as `edit` leaves it, without the lock.
  ApiError unlock(const std::function<void(state::Record&)>& edit);

 private:
  std::shared_ptr<kube::Client> client_;
  state::Lock lock_;
  state::Record record_;
  std::jthread renewals_;
};

}  // namespace davit::stack
