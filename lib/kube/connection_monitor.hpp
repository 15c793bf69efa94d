// Notices that the server has fallen silent. A connection can die without a word, as behind a load balancer that has
// forgotten it, and every retry on it would then be in vain.
#pragma once

#include "http/transport.hpp"

namespace davit::kube {

class ConnectionMonitor {
 public:
  struct Callbacks {
    std::function<bool()> is_waiting;                // For any answer at all.
    std::function<bool()> is_given_up;               // Then what is under way is failed without asking first.
    std::function<void(std::function<void()>)> ask;  // Sends a cheap request, and calls back when that is over.
    std::function<void(Duration silence)> on_reconnect;
  };

  // After `limit` of silence it asks, and if that stays unanswered too, it reconnects.
  ConnectionMonitor(http::Transport& transport, Duration limit, Callbacks callbacks)
      : transport_(transport), limit_(limit), callbacks_(std::move(callbacks)) {}

  // To be called whenever a request is sent.
  void sent();

  // For how long answers have been awaited without one coming.
  [[nodiscard]] Duration silence() const;

 private:
  using Clock = std::chrono::steady_clock;

  void look_later();
  void look();

  http::Transport& transport_;
  Duration limit_;
  Callbacks callbacks_;
  std::optional<Clock::time_point> waiting_since_;
  Clock::time_point last_sent_;
  Clock::time_point reconnected_;
  bool looking_ = false;
};

}  // namespace davit::kube
