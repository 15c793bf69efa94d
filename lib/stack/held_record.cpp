#include "stack/held_record.hpp"

#include "state/record_store.hpp"

namespace davit::stack {

HeldRecord::HeldRecord(std::shared_ptr<kube::Client> client, const AppName& name, Duration timeout,
                       const state::LockState& dead, const Edit& edit, std::function<void()> on_lost)
    : client_(std::move(client)),
      lock_(*client_),
      record_(state::lock_record(*client_, lock_, name, timeout, dead, edit)) {
  renewals_ = std::jthread([this, on_lost = std::move(on_lost)](const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { client_->loop().wake(); });
    try {
      client_->loop().run_until([&] { return stop.stop_requested() || lock_.gate() == kube::WriteGate::never; });
    } catch (const Error&) {
      lock_.abandon();
    }
    if (!stop.stop_requested()) on_lost();
  });
}

ApiError HeldRecord::unlock(const Edit& edit) {
  renewals_ = {};
  edit(record_);
  return lock_.unlock(record_);
}

}  // namespace davit::stack
