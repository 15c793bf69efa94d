#include "stack/held_record.hpp"

#include "state/record_store.hpp"

namespace davit::stack {
namespace {

void widen(plan::Members& members, const plan::Members& coming) {
  for (const auto& [app, member] : coming) {
    plan::Member& widened = members[app];
    widened.target = member.target;
    widened.is_of_helmfile = member.is_of_helmfile;
    widened.needs.insert(member.needs.begin(), member.needs.end());
    widened.controllers.insert(member.controllers.begin(), member.controllers.end());
  }
}

}  // namespace

HeldRecord::HeldRecord(std::shared_ptr<kube::Client> client, const AppName& name, Duration timeout,
                       const state::LockState& dead, const plan::Members& coming, std::function<void()> on_lost)
    : client_(std::move(client)),
      lock_(*client_),
      record_(state::lock_record(*client_, lock_, name, timeout, dead,
                                 [&](state::Record& record) { widen(record.settings.members, coming); })) {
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

ApiError HeldRecord::unlock(const std::function<void(state::Record&)>& edit) {
  renewals_ = {};
  edit(record_);
  return lock_.unlock(record_);
}

}  // namespace davit::stack
