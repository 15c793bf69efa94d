#include "kinds/workloads.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/names.hpp"
#include "kinds/stateful_sets.hpp"
#include "object/selector.hpp"

namespace davit::kinds {
namespace {

std::string template_path(const ObjectId& workload) {
  if (workload.is(pod)) return "";
  return workload.is(cron_job) ? "spec.jobTemplate.spec.template." : "spec.template.";
}

std::string with_message(const std::string& reason, const Json& source) {
  const std::string& message = text_at(source, "message");
  return message.empty() ? reason : fmt::format("{} ({})", reason, trim(message));
}

std::string container_trouble(const Json& status) {
  const Json& waiting = at(status, "state.waiting");
  const std::string& reason = text_at(waiting, "reason");
  if (!is_among(reason, {"", "PodInitializing", "ContainerCreating"})) return with_message(reason, waiting);
  const Json& ended = at(status, "state.terminated");
  if (int_at(ended, "exitCode") == 0) return {};
  return fmt::format("exit code {} ({})", int_at(ended, "exitCode"), text_at(ended, "reason"));
}

// A number, or a percentage of `pods`.
std::int64_t pods_meant(const Json& amount, std::int64_t pods, bool rounds_up) {
  if (!amount.is_string()) return int_at(amount, "");
  const std::int64_t percent = std::clamp(parse_integer(replace_all(text_of(amount), "%", "")).value_or(0), 0LL, 100LL);
  return (percent * pods + (rounds_up ? 99 : 0)) / 100;
}

}  // namespace

bool is_workload(const ObjectId& id) {
  return std::ranges::any_of(
      std::array{pod, deployment, stateful_set, daemon_set, replica_set, replication_controller, job, cron_job},
      [&](KindName kind) { return id.is(kind); });
}

std::string pod_spec_path(const ObjectId& workload) { return template_path(workload) + "spec"; }

std::string pod_metadata_path(const ObjectId& workload) { return template_path(workload) + "metadata"; }

const Json& pod_labels(const Object& workload) {
  return at(workload.body(), template_path(workload.id()) + "metadata.labels");
}

bool rolls_out(const ObjectId& id) { return id.is(deployment) || id.is(stateful_set) || id.is(daemon_set); }

bool runs_to_end(const ObjectId& id) { return id.is(job) || id.is(cron_job); }

std::size_t pod_count(const Object& workload) {
  const char* path = workload.is(daemon_set) ? "status.desiredNumberScheduled" : "spec.replicas";
  return static_cast<std::size_t>(std::max<std::int64_t>(0, int_at(workload.body(), path, 1)));
}

RollingLimits rolling_limits(const Object& workload, std::size_t pods) {
  const bool is_deployment = workload.is(deployment);
  const Json& rolling =
      at(workload.body(), is_deployment ? "spec.strategy.rollingUpdate" : "spec.updateStrategy.rollingUpdate");
  const auto amount = [&](const char* key, bool rounds_up) {
    return pods_meant(has(rolling, key) || !is_deployment ? at(rolling, key) : Json("25%"),
                      static_cast<std::int64_t>(pods), rounds_up);
  };
  const auto surge = static_cast<std::size_t>(std::max<std::int64_t>(0, amount("maxSurge", true)));
  // Without a surge, one pod has to go first.
  const std::int64_t least = surge == 0 ? 1 : 0;
  return {static_cast<std::size_t>(std::max(least, amount("maxUnavailable", workload.is(daemon_set)))), surge};
}

std::vector<const Json*> containers_of(const Object& workload) {
  std::vector<const Json*> all = find_all(workload.body(), pod_spec_path(workload.id()) + ".initContainers[]");
  append(all, find_all(workload.body(), pod_spec_path(workload.id()) + ".containers[]"));
  return all;
}

bool runs_pod(const Object& workload, const Object& candidate) {
  if (candidate.id().ns != workload.id().ns) return false;
  const std::string stem = workload.id().name + "-";
  return std::ranges::any_of(list_at(candidate.body(), "metadata.ownerReferences"), [&](const Json& owner) {
    // A Deployment and a CronJob own their pods through a ReplicaSet or Job, whose name gives them away.
    const std::string& name = text_at(owner, "name");
    if (workload.is(deployment)) {
      return text_at(owner, "kind") == replica_set.kind && name == stem + candidate.label("pod-template-hash");
    }
    if (workload.is(cron_job)) {
      return text_at(owner, "kind") == job.kind && name.starts_with(stem) && parse_integer(name.substr(stem.size()));
    }
    return text_at(owner, "uid") == workload.uid();
  });
}

ObjectId workload_of(const Object& running) {
  for (const Json& owner : list_at(running.body(), "metadata.ownerReferences")) {
    const std::string& name = text_at(owner, "name");
    const std::string suffix = "-" + running.label("pod-template-hash");
    if (name.ends_with(suffix)) {
      return make_id(deployment, running.id().ns, name.substr(0, name.size() - suffix.size()));
    }
    if (true_at(owner, "controller")) {
      return {group_of(text_at(owner, "apiVersion")), text_at(owner, "kind"), running.id().ns, name};
    }
  }
  return running.id();
}

bool is_running(const Object& candidate) {
  return candidate.is(pod) && !candidate.terminating() &&
         !is_among(text_at(candidate.body(), "status.phase"), {"Succeeded", "Failed"});
}

std::string pod_query(const Object& workload) {
  std::vector<std::string> terms;
  for_each_member(workload.body(), "spec.selector.matchLabels",
                  [&](const std::string& key, const Json& value) { terms.push_back(key + "=" + text_of(value)); });
  return join(terms, ",");
}

std::string pod_trouble(const Object& troubled) {
  const Json& status = at(troubled.body(), "status");
  for (const std::string_view list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json& container : list_at(status, list)) {
      const std::string trouble = container_trouble(container);
      if (!trouble.empty()) return fmt::format("container {}: {}", text_at(container, "name"), trouble);
    }
  }
  if (has(status, "reason")) return with_message(text_at(status, "reason"), status);
  if (text_at(status, "phase") == "Succeeded") return {};
  for (const std::string_view type : {"PodScheduled", "Ready"}) {
    for (const Json& condition : list_at(status, "conditions")) {
      if (text_at(condition, "type") != type || text_at(condition, "status") != "False") continue;
      return with_message(has(condition, "reason") ? text_at(condition, "reason") : "not ready", condition);
    }
  }
  return text_at(status, "phase") == "Pending" ? "Pending" : "";
}

bool serves(const Object& workload, const Object& frontend) {
  const Json& selector = at(frontend.body(), "spec.selector");
  return !runs_to_end(workload.id()) && workload.id().ns == frontend.id().ns && !selector.empty() &&
         has_labels(pod_labels(workload), selector);
}

bool constrains_pods(const ObjectId& id) { return id.is(quota) || id.is(limit_range) || id.is(network_policy); }

bool leaves_claim(const Object& workload, const Object& candidate) {
  return !has(candidate.body(), "metadata.ownerReferences") &&
         std::ranges::any_of(list_at(workload.body(), "spec.volumeClaimTemplates"),
                             [&](const Json& each) { return is_claim_of(workload, each, candidate); });
}

bool deletes_claims(const Object& workload) {
  return workload.is(stateful_set) &&
         text_at(workload.body(), "spec.persistentVolumeClaimRetentionPolicy.whenDeleted") == "Delete";
}

bool deletes_itself(const Object& object) {
  return object.is(job) && has(object.body(), "spec.ttlSecondsAfterFinished");
}

}  // namespace davit::kinds
