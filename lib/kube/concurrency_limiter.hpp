// How many requests may be under way at once. It follows what a busy server will take.
#pragma once

#include "base/time.hpp"

namespace davit::kube {

class ConcurrencyLimiter {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  explicit ConcurrencyLimiter(std::size_t widest) : widest_(widest), size_(widest) {}

  [[nodiscard]] std::size_t size() const { return size_; }

  // A request that was throttled is not replaced, so what remains of a burst is what the server had room for.
  // With few requests `under_way`, davit is not what the server is busy with.
  void throttled(Instant now, Duration retry_after, std::size_t under_way);
  // The server asks for ever longer pauses while it keeps turning requests away, so more is tried only after a quiet
  // period.
  void answered(Instant now);

 private:
  std::size_t widest_;
  std::size_t size_;
  Duration quiet_period_{};
  Instant changed_;
};

}  // namespace davit::kube
