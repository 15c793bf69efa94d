// The lock in an app's record, which lets one run write at a time and frees itself when its holder dies.
#pragma once

#include "kube/client.hpp"
#include "state/record.hpp"

namespace davit::state {

// Returns once the lock that `record` shows is free, or has gone unrenewed for so long that its holder must have
// stopped writing; the result is the lock as it was last seen. Throws, naming the holder, if that is still alive after
// `timeout`, which `flag` sets.
LockState await_lock(kube::Client& client, const Record& record, Duration timeout,
                     std::string_view flag = "--lock-timeout");

// The records whose locks stay unrenewed until a takeover is due. Returns sooner if all are renewed or freed.
std::vector<const Record*> dead_locks(kube::Client& client, std::vector<const Record*> locked);

class Lock {
 public:
  explicit Lock(kube::Client& client) : client_(client) {}

  // Writes `record` with this run as the holder, and keeps renewing. False if the stored record has changed.
  bool acquire(Record& record);

  // Writes `record` without a holder.
  ApiError unlock(Record& record);
  // For when the record is about to be deleted.
  void abandon() { held_ = false; }

  // Whether a write may be sent: only while no other run could yet take this one for dead.
  [[nodiscard]] kube::WriteGate gate() const;
  [[nodiscard]] bool lost() const { return lost_; }
  // The lock was lost because the record is gone.
  [[nodiscard]] bool vanished() const { return vanished_; }

 private:
  using Clock = std::chrono::steady_clock;

  void renew_later();
  void renew();

  kube::Client& client_;
  AppName app_;
  std::string token_;
  long renewals_ = 0;
  Clock::time_point confirmed_;  // When the last renewal that succeeded was sent.
  bool held_ = false;
  bool lost_ = false;
  bool vanished_ = false;
  http::Lifetime lifetime_;
};

// Reads the app's record and locks it, for work that needs no plan. Throws if there is none.
// A lock that is still as `dead` is taken at once. What `edit` changes is written with the lock.
Record lock_record(kube::Client& client, Lock& lock, const AppName& app, Duration timeout, LockState dead = {},
                   const std::function<void(Record&)>& edit = {});

// "user@host (pid 123)".
std::string this_process();

}  // namespace davit::state
