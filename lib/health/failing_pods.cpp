#include "health/failing_pods.hpp"

#include <fmt/core.h>

#include "health/conditions.hpp"
#include "kinds/names.hpp"
#include "kinds/secrets.hpp"
#include "kinds/workloads.hpp"
#include "object/field_managers.hpp"

namespace davit::health {
namespace {

std::vector<const Json*> container_statuses(const Object& pod) {
  std::vector<const Json*> statuses = find_all(pod.body(), "status.initContainerStatuses[]");
  append(statuses, find_all(pod.body(), "status.containerStatuses[]"));
  return statuses;
}

std::string trouble_of(const Object& pod) {
  for (const Json* status : container_statuses(pod)) {
    std::string reason = text_at(*status, "state.waiting.reason");
    if (int_at(*status, "state.terminated.exitCode") != 0)
      reason = fmt::format("exit code {}", int_at(*status, "state.terminated.exitCode"));
    if (is_among(reason, {"", "ContainerCreating", "PodInitializing"})) continue;
    // The other messages repeat the reason, or change with every back-off.
    const std::string message = reason.starts_with("Create") ? ": " + text_at(*status, "state.waiting.message") : "";
    return fmt::format("{} (image {}){}", reason, text_at(*status, "image"), message);
  }
  const Condition scheduled(pod.body(), "PodScheduled");
  return scheduled.is_false() ? scheduled.text() : "";
}

}  // namespace

std::string trouble_among(const Object& workload, const Objects& pods) {
  std::pair<std::string, std::string> newest;
  for (const Object& pod : pods) {
    const bool is_its = workload.is(kinds::pod) ? pod.uid() == workload.uid() : kinds::runs_pod(workload, pod);
    // A pod that was evicted stays around after it has been replaced.
    const bool is_replaced = !kinds::is_running(pod) && !workload.is(kinds::job) && !workload.is(kinds::pod);
    if (!is_its || is_replaced) continue;
    if (std::string trouble = trouble_of(pod); !trouble.empty())
      newest = std::max(newest, {text_at(pod.body(), "metadata.creationTimestamp"), std::move(trouble)});
  }
  // The trouble names the image, which may have been encrypted.
  kinds::SecretMask secrets;
  secrets.learn(workload);
  return secrets.masked(newest.second);
}

bool is_of_last_write(const Object& workload, const Object& candidate, bool is_remade) {
  if (workload.is(kinds::pod)) return candidate.uid() == workload.uid();
  if (!kinds::runs_pod(workload, candidate) || candidate.terminating()) return false;
  // Both times are the server's.
  const bool later = std::ranges::any_of(list_at(workload.body(), "metadata.managedFields"), [&](const Json& entry) {
    const std::string& began =
        is_remade ? text_at(workload.body(), "metadata.creationTimestamp") : text_at(entry, "time");
    return is_davits_apply(entry) && text_at(candidate.body(), "metadata.creationTimestamp") >= began;
  });
  const auto has_image = [&](const Json* wanted) {
    return std::ranges::any_of(find_all(candidate.body(), "spec.containers[].image"),
                               [&](const Json* each) { return *each == *wanted; });
  };
  return later &&
         std::ranges::all_of(find_all(workload.body(), kinds::pod_spec_path(workload.id()) + ".containers[].image"),
                             has_image);
}

std::optional<Duration> grace_for(const Object& candidate) {
  // The kubelet's back-off puts about five minutes between the first crash and the fifth restart.
  constexpr std::int64_t most_restarts = 5;
  for (const Json* status : container_statuses(candidate)) {
    const std::string& reason = text_at(*status, "state.waiting.reason");
    if (is_among(reason, {"InvalidImageName", "ErrImageNeverPull"})) return Duration{};
    if (reason == "CrashLoopBackOff" && int_at(*status, "restartCount") >= most_restarts) return Duration{};
    // A registry can be down for a moment, and an operator may be about to make a missing Secret.
    if (is_among(reason, {"ErrImagePull", "ImagePullBackOff", "CreateContainerConfigError"})) {
      return std::chrono::minutes(2);
    }
  }
  return std::nullopt;
}

std::vector<ContainerRun> containers_of(const Object& pod) {
  std::vector<ContainerRun> runs;
  for (const Json* status : container_statuses(pod)) {
    const bool ended = has(*status, "state.terminated");
    runs.push_back(
        {.name = text_at(*status, "name"),
         .restarts = int_at(*status, "restartCount"),
         .running = has(*status, "state.running"),
         .ended = ended,
         .failed = int_at(*status, ended ? "state.terminated.exitCode" : "lastState.terminated.exitCode") != 0});
  }
  return runs;
}

}  // namespace davit::health
