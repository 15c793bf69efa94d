#include "health/stuck_pods.hpp"

#include "base/text.hpp"
#include "health/conditions.hpp"
#include "kinds/workloads.hpp"

namespace davit::health {
namespace {

bool has_container_that(const Object& pod, bool (*test)(const Json& status)) {
  return std::ranges::any_of(list_at(pod.body(), "status.initContainerStatuses"), test) ||
         std::ranges::any_of(list_at(pod.body(), "status.containerStatuses"), test);
}

bool is_ready_pod(const Object& pod) { return !pod.terminating() && Condition(pod.body(), "Ready").is_true(); }

// By their position in the set, which is what a partition counts.
std::map<std::int64_t, const Object*> pods_by_index(const Object& set, const Objects& pods) {
  std::map<std::int64_t, const Object*> found;
  for (const Object& pod : pods) {
    const std::string& name = pod.id().name;
    const auto ordinal = parse_integer(name.substr(name.rfind('-') + 1));
    const std::int64_t index = ordinal.value_or(-1) - int_at(set.body(), "spec.ordinals.start");
    if (index >= 0 && std::cmp_less(index, kinds::pod_count(set)) && kinds::runs_pod(set, pod)) found[index] = &pod;
  }
  return found;
}

bool rolls_in_order(const Object& set, std::int64_t index) {
  return text_at(set.body(), "spec.podManagementPolicy") != "Parallel" &&
         text_at(set.body(), "spec.updateStrategy.type") != "OnDelete" &&
         index >= int_at(set.body(), "spec.updateStrategy.rollingUpdate.partition");
}

}  // namespace

bool is_failing(const Object& pod) {
  const auto fails = [](const Json& status) {
    return is_among(text_at(status, "state.waiting.reason"),
                    {"CrashLoopBackOff", "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull",
                     "CreateContainerConfigError", "CreateContainerError", "RunContainerError"}) ||
           (int_at(status, "state.terminated.exitCode") != 0 && int_at(status, "restartCount") > 0);
  };
  const auto is_unschedulable = [](const Json& condition) {
    return text_at(condition, "type") == "PodScheduled" && text_at(condition, "reason") == "Unschedulable";
  };
  return !is_ready_pod(pod) && (has_container_that(pod, fails) ||
                                std::ranges::any_of(list_at(pod.body(), "status.conditions"), is_unschedulable));
}

bool has_crashed(const Object& pod) {
  return has_container_that(pod,
                            [](const Json& status) { return int_at(status, "lastState.terminated.exitCode") != 0; });
}

bool is_superseded(const Object& set, const Object& pod) {
  const std::string& revision = text_at(set.body(), "status.updateRevision");
  return !revision.empty() && pod.label("controller-revision-hash") != revision;
}

Objects pods_holding_up(const Object& set, const Objects& pods) {
  Objects found;
  for (const auto& [index, pod] : pods_by_index(set, pods)) {
    if (rolls_in_order(set, index) && !is_ready_pod(*pod) && !pod->terminating()) found.push_back(*pod);
  }
  return found;
}

const Object* stuck_pod(const Object& set, const Objects& pods) {
  if (!observed(set.body())) return nullptr;
  for (std::int64_t expected = 0; const auto& [index, pod] : pods_by_index(set, pods)) {
    if (index != expected++) return nullptr;
    if (is_ready_pod(*pod)) continue;
    return rolls_in_order(set, index) && !pod->terminating() && is_superseded(set, *pod) && is_failing(*pod) ? pod
                                                                                                             : nullptr;
  }
  return nullptr;
}

}  // namespace davit::health
