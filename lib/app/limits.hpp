// How much a run does at once, and how long it waits.
#pragma once

#include "base/time.hpp"

namespace davit::app {

struct Limits {
  std::size_t concurrency = 64;
  Duration wait_timeout = std::chrono::minutes(15);  // For each object.
  Duration lock_timeout{};
};

}  // namespace davit::app
