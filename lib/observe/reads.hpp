// Reads from the cluster what pure code has asked of a ClusterState. It writes nothing.
#pragma once

#include "kube/client.hpp"
#include "plan/cluster_state.hpp"

namespace davit::observe {

// One round. Returns whether anything was wanted. Not for use inside a callback.
bool read(kube::Client& client, plan::ClusterState& cluster);

// Calls `decide` and reads what it has asked for, until it asks for no more. Returns its last result.
auto until_answered(kube::Client& client, plan::ClusterState& cluster, const auto& decide) {
  for (;;) {
    if (auto result = decide(); !read(client, cluster)) return result;
  }
}

// The same without blocking, for gets and lists. `done` may be called at once.
void gather(kube::Batch& batch, plan::ClusterState& cluster, std::function<void()> decide, std::function<void()> done);

}  // namespace davit::observe
