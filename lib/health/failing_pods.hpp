// Tells the pods that will not come up from those that need more time.
#pragma once

#include "base/time.hpp"
#include "object/object.hpp"

namespace davit::health {

// Whether the pod comes from davit's last write of the workload. An older one may be what that write repairs.
// `is_remade` if that write began by making the workload anew.
bool is_of_last_write(const Object& workload, const Object& candidate, bool is_remade);

// How long the pod has to stay as it is before there is no hope for it. Nothing if it is not stuck.
std::optional<Duration> grace_for(const Object& candidate);

// Why the newest pod of the workload that is in trouble is so, as in "ImagePullBackOff (image web:2)". Empty if none
// is.
std::string trouble_among(const Object& workload, const Objects& pods);

constexpr std::string_view pods_unseen = "you may not see its pods";

struct ContainerRun {
  std::string name;
  std::int64_t restarts = 0;
  bool running = false;
  bool ended = false;  // Neither this nor `running` while it waits to start, or to start again.
  bool failed = false;
};

// Init containers first.
std::vector<ContainerRun> containers_of(const Object& pod);

}  // namespace davit::health
