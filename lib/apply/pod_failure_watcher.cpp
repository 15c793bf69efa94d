#include "apply/pod_failure_watcher.hpp"

#include "health/failing_pods.hpp"
#include "kinds/builtin.hpp"
#include "kinds/workloads.hpp"

namespace davit::apply {

void PodFailureWatcher::watch(std::size_t step, const Object& workload, bool is_remade) {
  watched_[step] = {workload, is_remade, Clock::now()};
}

std::vector<std::size_t> PodFailureWatcher::failing() {
  const Clock::time_point now = Clock::now();
  if (now - looked_ < std::chrono::seconds(1)) return {};
  looked_ = now;
  std::vector<std::size_t> steps;
  for (auto& [step, watched] : watched_) {
    // Most are ready before their pods are worth a request.
    if (now - watched.since < std::chrono::seconds(2)) continue;
    if (const std::string before = std::exchange(watched.trouble, trouble_now(watched)); before != watched.trouble)
      on_trouble_(step);
    if (is_failing(watched, now)) steps.push_back(step);
  }
  return steps;
}

std::shared_ptr<kube::Informer> PodFailureWatcher::informer_for(const Object& workload) {
  kube::Collection pods{kinds::resource_of(kinds::pod), workload.id().ns, kube::Detail::whole};
  if (few_workloads_) {
    pods.label_selector = kinds::pod_query(workload);
  } else {
    pods.ns = scopes_.scope_of(pods.resource, pods.ns);
  }
  std::weak_ptr<kube::Informer>& shared = informers_[{pods.ns, pods.label_selector}];
  std::shared_ptr<kube::Informer> informer = shared.lock();
  if (!informer) shared = informer = std::make_shared<kube::Informer>(client_, pods, [](const ObjectId&) {});
  return informer;
}

std::string PodFailureWatcher::trouble_now(Watched& watched) {
  if (!watched.pods) watched.pods = informer_for(watched.workload);
  if (watched.pods->started() && !watched.pods->complete()) return std::string(health::pods_unseen);
  Objects pods;
  for (const auto& [id, pod] : watched.pods->objects_in(watched.workload.id().ns)) pods.push_back(pod);
  return health::trouble_among(watched.workload, pods);
}

bool PodFailureWatcher::is_failing(Watched& watched, Clock::time_point now) {
  std::map<std::string, Clock::time_point> stuck;
  bool found = false;
  for (const auto& [id, pod] : watched.pods->objects_in(watched.workload.id().ns)) {
    const auto grace = health::grace_for(pod);
    if (!grace || !health::is_of_last_write(watched.workload, pod, watched.is_remade)) continue;
    stuck[pod.uid()] = watched.stuck_since.try_emplace(pod.uid(), now).first->second;
    found = found || now - stuck[pod.uid()] >= *grace;
  }
  watched.stuck_since = std::move(stuck);
  return found;
}

}  // namespace davit::apply
