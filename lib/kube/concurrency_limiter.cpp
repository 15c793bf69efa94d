#include "kube/concurrency_limiter.hpp"

#include <algorithm>
#include <chrono>

namespace davit::kube {

void Window::turned_away(Instant now, Duration retry_after, std::size_t under_way) {
  if (2 * under_way < size_) return;
  size_ = std::max<std::size_t>(1, size_ - 1);
  calm_ = retry_after + std::chrono::seconds(1);
  changed_ = now;
}

void Window::answered(Instant now) {
  if (now - changed_ < calm_) return;
  size_ = std::min(widest_, size_ + 1 + (size_ / 4));
  // Each step that holds makes it likelier that the server has room again.
  calm_ = std::max<Duration>(calm_ / 2, std::chrono::milliseconds(250));
  changed_ = now;
}

}  // namespace davit::kube
