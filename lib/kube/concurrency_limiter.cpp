#include "kube/concurrency_limiter.hpp"

#include <algorithm>

namespace davit::kube {

void ConcurrencyLimiter::throttled(Instant now, Duration retry_after, std::size_t under_way) {
  if (2 * under_way < size_) return;
  size_ = std::max<std::size_t>(1, size_ - 1);
  quiet_period_ = retry_after + std::chrono::seconds(1);
  changed_ = now;
}

void ConcurrencyLimiter::answered(Instant now) {
  if (now - changed_ < quiet_period_) return;
  size_ = std::min(widest_, size_ + 1 + (size_ / 4));
  // Each step that holds makes it likelier that the server has room again.
  quiet_period_ = std::max<Duration>(quiet_period_ / 2, std::chrono::milliseconds(250));
  changed_ = now;
}

}  // namespace davit::kube
