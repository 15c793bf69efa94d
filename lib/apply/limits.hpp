// How much a run does at once, and how long it waits.
#pragma once

#include "base/time.hpp"

namespace davit::apply {

struct Limits {
  std::size_t concurrency = 64;
  Duration wait_timeout = std::chrono::minutes(15);   // For each object.
  Duration apply_timeout = std::chrono::minutes(15);  // For an object that someone else is to make.
  Duration lock_timeout{};
  bool fail_early = true;  // Give up on a workload whose pods will not come up.
  bool halt_on_failed_write = false;
  bool halt_on_failed_wait = false;
  bool only_waits = false;  // For what an earlier run wrote, as that run would have.
};

}  // namespace davit::apply
