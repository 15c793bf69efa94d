// Work on many apps at once: threads that follow a DAG, and the clients that they take turns with.
#pragma once

#include <mutex>

#include "apply/scheduler.hpp"
#include "kube/client.hpp"

namespace davit::stack {

// Runs each step on a thread once its prerequisites have succeeded, `most` at a time. `step` says whether it has.
// `goes_on` is called on this thread, many times a second; once it says no, no further step starts. If a step throws,
// that is thrown from here when the others have ended.
void run_in_order(
    const graph::Dag& order, std::size_t most, const std::function<bool(graph::Node)>& step,
    const std::function<bool()>& goes_on = [] { return true; });

// The same without an order.
void run_each(std::size_t count, std::size_t most, const std::function<void(std::size_t)>& step);

// The clients of one cluster. They are used again, which spares connecting.
class Clients {
 public:
  Clients(kube::Config config, kube::Client::Listeners listeners)
      : cluster_(std::make_shared<kube::Cluster>(std::move(config))), listeners_(std::move(listeners)) {}

  [[nodiscard]] const kube::Config& config() const { return cluster_->config(); }

  // It is the caller's alone, until the pointer goes. Meanwhile it masks with `secrets`, and adds to them.
  std::shared_ptr<kube::Client> take(kinds::SecretMask* secrets = nullptr);

 private:
  std::shared_ptr<kube::Cluster> cluster_;
  kube::Client::Listeners listeners_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<kube::Client>> idle_;
};

}  // namespace davit::stack
