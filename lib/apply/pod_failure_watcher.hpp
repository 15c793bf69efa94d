// Watches the pods of workloads that are slow to come up, to tell those that never will.
#pragma once

#include "apply/watch_scopes.hpp"
#include "kube/informer.hpp"

namespace davit::apply {

class PodFailureWatcher {
 public:
  // With few workloads each gets a watch of its own pods; with many, each scope gets one.
  PodFailureWatcher(kube::Client& client, const WatchScopes& scopes, bool few_workloads)
      : client_(client), scopes_(scopes), few_workloads_(few_workloads) {}

  // `workload` is the reply to its write.
  void watch(std::size_t step, const Object& workload);
  void forget(std::size_t step) { watched_.erase(step); }

  // The steps for which there is no hope. It looks at most once a second, and says none in between.
  std::vector<std::size_t> failing();

 private:
  using Clock = std::chrono::steady_clock;

  struct Watched {
    Object workload;
    Clock::time_point since;
    std::map<std::string, Clock::time_point> stuck_since;  // By the pod's UID.
    std::shared_ptr<kube::Informer> pods;
  };

  std::shared_ptr<kube::Informer> informer_for(const Object& workload);
  bool is_failing(Watched& watched, Clock::time_point now);

  kube::Client& client_;
  const WatchScopes& scopes_;
  bool few_workloads_;
  std::map<std::size_t, Watched> watched_;
  std::map<std::pair<std::string, std::string>, std::weak_ptr<kube::Informer>> informers_;
  Clock::time_point looked_;
};

}  // namespace davit::apply
