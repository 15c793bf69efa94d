#include "kube/connection_monitor.hpp"

#include <algorithm>

namespace davit::kube {
namespace {

constexpr auto interval = std::chrono::seconds(1);
constexpr auto last_chance = std::chrono::seconds(5);  // For what is sent after giving up, such as the record.

}  // namespace

void ConnectionMonitor::sent() {
  // Time in which nothing was asked, as at a prompt, is not the server's silence.
  if (!waiting_since_ || transport_.last_heard() >= last_sent_) waiting_since_ = Clock::now();
  last_sent_ = Clock::now();
  if (!std::exchange(looking_, true)) look_later();
}

Duration ConnectionMonitor::silence() const {
  return waiting_since_ ? Clock::now() - std::max(*waiting_since_, transport_.last_heard()) : Duration{};
}

void ConnectionMonitor::look_later() {
  transport_.after(interval, [this] { look(); });
}

void ConnectionMonitor::look() {
  if (!callbacks_.is_waiting()) {
    looking_ = false;
    waiting_since_.reset();
  } else if (callbacks_.is_given_up()) {
    if (Clock::now() - reconnected_ >= last_chance) {
      reconnected_ = Clock::now();
      transport_.reconnect();
    }
    look_later();
  } else if (silence() < limit_) {
    look_later();
  } else {
    callbacks_.ask([this, asked = Clock::now()] {
      if (transport_.last_heard() < asked) {
        callbacks_.on_reconnect(silence());
        transport_.reconnect();
      }
      look_later();
    });
  }
}

}  // namespace davit::kube
