// Watches the pods of workloads that are slow to come up, to say why, and to tell those that never will.
#pragma once

#include "apply/watch_scopes.hpp"
#include "kube/informer.hpp"

namespace davit::apply {

class PodFailureWatcher {
 public:
  using OnTrouble = std::function<void(std::size_t step)>;

  // With few workloads each gets a watch of its own pods; with many, each scope gets one.
  PodFailureWatcher(kube::Client& client, const WatchScopes& scopes, bool few_workloads, OnTrouble on_trouble)
      : client_(client), scopes_(scopes), few_workloads_(few_workloads), on_trouble_(std::move(on_trouble)) {}

  // `workload` is as the server has it. `is_remade` if substeps have made it anew.
  void watch(std::size_t step, const Object& workload, bool is_remade);
  void forget(std::size_t step) { watched_.erase(step); }

  // What keeps the step's pods from starting; empty if nothing is known to.
  [[nodiscard]] std::string trouble(std::size_t step) const {
    return watched_.contains(step) ? watched_.at(step).trouble : "";
  }

  // The steps for which there is no hope. It looks at most once a second, and says none in between.
  std::vector<std::size_t> failing();

 private:
  using Clock = std::chrono::steady_clock;

  struct Watched {
    Object workload;
    bool is_remade = false;
    Clock::time_point since;
    std::map<std::string, Clock::time_point> stuck_since;  // By the pod's UID.
    std::shared_ptr<kube::Informer> pods;
    std::string trouble;
  };

  std::shared_ptr<kube::Informer> informer_for(const Object& workload);
  std::string trouble_now(Watched& watched);
  static bool is_failing(Watched& watched, Clock::time_point now);

  kube::Client& client_;
  const WatchScopes& scopes_;
  bool few_workloads_;
  OnTrouble on_trouble_;
  std::map<std::size_t, Watched> watched_;
  std::map<std::pair<std::string, std::string>, std::weak_ptr<kube::Informer>> informers_;
  Clock::time_point looked_;
};

}  // namespace davit::apply
