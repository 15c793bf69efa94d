#include "app/lookout.hpp"

#include <chrono>
#include <map>
#include <memory>

#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "kinds/stuck_pods.hpp"
#include "kinds/workloads.hpp"

namespace davit::app {

void Lookout::watch(std::size_t step, const Object& workload) { watched_[step] = {workload, Clock::now()}; }

std::vector<std::size_t> Lookout::hopeless() {
  const Clock::time_point now = Clock::now();
  if (now - looked_ < std::chrono::seconds(1)) return {};
  looked_ = now;
  std::vector<std::size_t> steps;
  for (auto& [step, watched] : watched_) {
    // Most are ready before their pods are worth a request.
    if (now - watched.since > std::chrono::seconds(3) && is_hopeless(watched, now)) steps.push_back(step);
  }
  return steps;
}

bool Lookout::is_hopeless(Watched& watched, Clock::time_point now) {
  const kube::Collection pods{kinds::resource_of(kinds::pod), watched.workload.id().ns, kube::Detail::whole,
                              few_workloads_ ? kinds::pod_query(watched.workload) : ""};
  std::unique_ptr<kube::Mirror>& mirror = mirrors_[{pods.ns, pods.label_selector}];
  if (!mirror) mirror = std::make_unique<kube::Mirror>(client_, pods, [](const std::string&) {});
  std::map<std::string, Clock::time_point> stuck;
  bool found = false;
  for (const auto& [name, pod] : mirror->objects()) {
    const auto grace = kinds::grace_for(pod);
    if (!grace || !kinds::is_of_last_write(watched.workload, pod)) continue;
    stuck[pod.uid()] = watched.stuck_since.try_emplace(pod.uid(), now).first->second;
    found = found || now - stuck[pod.uid()] >= *grace;
  }
  watched.stuck_since = std::move(stuck);
  return found;
}

}  // namespace davit::app
