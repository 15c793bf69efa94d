// What a plan does to running pods, and to the Services in front of them.
#include <fmt/core.h>

#include "base/text.hpp"
#include "checks/impact.hpp"
#include "kinds/references.hpp"
#include "kinds/workloads.hpp"

namespace davit::checks {
namespace {

bool is_held(const Object& workload) {
  return true_at(workload.body(), "spec.paused") || text_at(workload.body(), "spec.updateStrategy.type") == "OnDelete";
}

bool has_outdated_pods(const Object& live) {
  const Json& status = at(live.body(), "status");
  return int_at(status, "updatedReplicas") < int_at(status, "replicas") ||
         int_at(status, "updatedNumberScheduled") < int_at(status, "currentNumberScheduled");
}

// A workload that has pods, and stays.
struct Rollout {
  const Step& step;
  Object before;
  Object after;

  [[nodiscard]] std::size_t pods() const {
    return std::min(kinds::pod_count(before), kinds::pod_count(step.object.is(kinds::daemon_set) ? before : after));
  }
  [[nodiscard]] bool is_replaced() const { return step.starts_anew(); }
  [[nodiscard]] bool restarts() const {
    if (step.as_apply() == nullptr || is_held(after) || pods() == 0) return false;
    return (is_held(before) && has_outdated_pods(before)) ||
           std::ranges::any_of(step.changes(), diff::is_in_pod_template);
  }
};

// Whether a rolling update may have all the pods down at once.
bool stops_every_pod(const Rollout& rollout) {
  const bool is_daemon_set = rollout.after.is(kinds::daemon_set);
  const std::size_t pods = kinds::pod_count(is_daemon_set ? rollout.before : rollout.after);
  // A DaemonSet's pod serves its own node, and stops in turn however many nodes there are.
  if (int_at(rollout.after.body(), "spec.updateStrategy.rollingUpdate.partition") > 0 || (is_daemon_set && pods == 1))
    return false;
  return kinds::rolling_limits(rollout.after, pods).unavailable >= pods;
}

// Whether its pods are left alone until the new ones are ready, or are all down already.
bool stops_no_ready_pod(const Impact& impact, const Rollout& rollout) {
  const plan::Upgrade& upgrade = rollout.step.upgrade;
  if (upgrade.has(plan::Substep::Kind::delete_stuck)) return int_at(rollout.before.body(), "status.readyReplicas") == 0;
  return impact.supersedes_pods(rollout.step);
}

std::vector<Rollout> rollouts_in(const Impact& impact) {
  std::vector<Rollout> rollouts;
  for (const Step& step : impact.plan.steps) {
    if (!kinds::rolls_out(step.id()) || step.leaves() || step.policy.hook) continue;
    const std::optional<Object> before = impact.before(step);
    const std::optional<Object> after = impact.after(step);
    if (before && after && kinds::pod_count(*before) > 0) rollouts.push_back({step, *before, *after});
  }
  return rollouts;
}

// New images, or else the names of the fields that change.
std::string cause_of_restart(const Step& step) {
  std::vector<std::string> images;
  std::vector<std::string> fields;
  for (const diff::Change& change : step.changes()) {
    if (!diff::is_in_pod_template(change)) continue;
    if (const std::string image = diff::image_after(change); !image.empty()) {
      add_once(images, image);
    } else {
      fields.push_back(change.path.substr(change.path.find('.', sizeof "spec.template") + 1));
    }
  }
  if (images.empty() && fields.empty()) return "a change that was held back";
  return images.empty() ? "a change of " + some_of(fields, 2) : "the image " + join(images, ", ");
}

// The labels of the pods of a namespace's workloads, by each of those labels.
class PodLabels {
 public:
  void add(const Object& workload) {
    for_each_member(kinds::pod_labels(workload), "", [&](const std::string& key, const Json& value) {
      workloads_[{workload.id().ns, key, text_of(value)}].push_back(workload);
    });
  }

  [[nodiscard]] bool has_backend_of(const Object& service) const {
    const Objects* fewest = nullptr;
    for (const auto& [key, value] : text_map_at(service.body(), "spec.selector")) {
      const auto found = workloads_.find({service.id().ns, key, value});
      if (found == workloads_.end()) return false;
      if (fewest == nullptr || found->second.size() < fewest->size()) fewest = &found->second;
    }
    return fewest != nullptr &&
           std::ranges::any_of(*fewest, [&](const Object& each) { return kinds::serves(each, service); });
  }

 private:
  std::map<std::tuple<std::string, std::string, std::string>, Objects> workloads_;
};

void services_without_pods(Impact& impact) {
  PodLabels before;
  PodLabels after;
  for (const Step& step : impact.plan.steps) {
    if (!kinds::is_workload(step.id())) continue;
    if (const auto old = impact.before(step); old && kinds::pod_count(*old) > 0) before.add(*old);
    if (const auto next = impact.after(step)) after.add(*next);
  }
  for (const Object& each : impact.cluster.related_objects) {
    if (!kinds::is_running(each) || impact.step_of(kinds::workload_of(each)) != nullptr) continue;
    before.add(each);
    after.add(each);
  }
  for (const Step& step : impact.plan.steps) {
    if (!step.object.is(kinds::service) || step.leaves()) continue;
    const std::optional<Object> old = impact.before(step);
    const std::optional<Object> next = impact.after(step);
    if (!old || !next || at(next->body(), "spec.selector").empty() || after.has_backend_of(*next)) continue;
    if (before.has_backend_of(*old) || at(old->body(), "spec.selector") != at(next->body(), "spec.selector")) {
      impact.list(kinds::pod, step.id().ns);
    }
    if (before.has_backend_of(*old)) {
      impact.add(Severity::warning, Code::downtime, step.id(), ": its selector will match no pods");
    }
  }
}

std::set<std::string> changed_keys(const Object& before, const Object& after) {
  std::set<std::string> keys;
  for (const char* field : {"data", "binaryData"}) {
    for (const std::string& key : keys_of_either(at(before.body(), field), at(after.body(), field))) {
      if (member(at(before.body(), field), key) != member(at(after.body(), field), key)) keys.insert(key);
    }
  }
  return keys;
}

// The kubelet keeps a mounted volume up to date, but not a file that is mounted from it by subPath.
std::vector<kinds::Reference> read_at_start(const Object& workload) {
  std::vector<kinds::Reference> found = kinds::references(workload);
  std::erase_if(found, [](const kinds::Reference& each) { return !contains(each.field, "].env"); });
  for (const Json& volume : list_at(workload.body(), kinds::pod_spec_path(workload.id()) + ".volumes")) {
    const bool is_secret = has(volume, "secret");
    const Json& source = at(volume, is_secret ? "secret" : "configMap");
    const ObjectId target = make_id(is_secret ? kinds::secret : kinds::config_map, workload.id().ns,
                                    text_at(source, is_secret ? "secretName" : "name"));
    for (const Json* container : kinds::containers_of(workload)) {
      for (const Json& mount : list_at(*container, "volumeMounts")) {
        if (at(mount, "name") != at(volume, "name") || text_at(mount, "subPath").empty()) continue;
        const std::vector<Json>& items = list_at(source, "items");
        const auto item =
            std::ranges::find(items, text_at(mount, "subPath"), [](const Json& each) { return text_at(each, "path"); });
        found.push_back({target, "", {item == items.end() ? text_at(mount, "subPath") : text_at(*item, "key")}});
      }
    }
  }
  return found;
}

bool is_restarted_by_controller(const Object& workload) {
  return std::ranges::any_of(text_map_at(workload.body(), "metadata.annotations"), [](const auto& annotation) {
    return contains(annotation.first, "reloader.stakater.com/") || annotation.first.starts_with("wave.pusher.com/");
  });
}

}  // namespace

void restarts(Impact& impact) {
  for (const Rollout& each : rollouts_in(impact)) {
    if (!each.restarts() || each.is_replaced()) continue;
    const std::string pods = count_of(each.pods(), "pod");
    impact
        .add(Severity::note, Code::restart, each.step.id(),
             fmt::format(": {} will be replaced, for {}", pods, cause_of_restart(each.step)))
        .brief += each.pods() > 1 ? " (" + pods + ")" : "";
  }
}

void downtime(Impact& impact) {
  for (const Rollout& each : rollouts_in(impact)) {
    const auto add = [&](const char* why) {
      impact.add(Severity::warning, Code::downtime, each.step.id(),
                 fmt::format(": {}, which stops its {}", why, count_of(kinds::pod_count(each.before), "pod")));
    };
    if (each.is_replaced()) {
      add("it is deleted and made anew");
    } else if (each.pods() == 0) {
      add("it is scaled to zero");
    } else if (each.restarts() && text_at(each.after.body(), "spec.strategy.type") == "Recreate") {
      add("its strategy is Recreate");
    } else if (each.restarts() && stops_every_pod(each) && !stops_no_ready_pod(impact, each)) {
      add("its rolling update keeps no pod running");
    }
  }
  for (const Step& step : impact.plan.steps) {
    const bool serves = step.object.is(kinds::service) || step.object.is(kinds::pod);
    if (serves && step.action() == Action::replace && !step.policy.hook) {
      impact.add(Severity::warning, Code::downtime, step.id(), ": it is deleted and made anew");
    }
  }
  for (const graph::Edge& edge : impact.plan.dropped) {
    const Step& service = impact.plan.steps[edge.to];
    if (std::ranges::count(impact.plan.steps[edge.from].upgrade.precedes, service.id(), &plan::Upgrade::Neighbour::id) >
            0 &&
        service.object.is(kinds::service)) {
      impact.add(Severity::warning, Code::downtime, service.id(),
                 ": the declared order switches it before its new pods are ready");
    }
  }
  services_without_pods(impact);
}

void stale_config(Impact& impact) {
  std::map<ObjectId, std::set<std::string>> changed;
  for (const Step& step : impact.plan.steps) {
    if (step.as_apply() == nullptr || (!step.object.is(kinds::config_map) && !step.object.is(kinds::secret))) continue;
    const std::optional<Object> before = impact.before(step);
    const std::optional<Object> after = impact.after(step);
    if (before && after && !step.changes().empty()) changed[step.id()] = changed_keys(*before, *after);
  }
  if (changed.empty()) return;
  std::set<ObjectId> lacking;  // Their new pods would not start.
  for (const plan::Finding& each : impact.findings) {
    if (each.code == Code::missing_reference && each.object) lacking.insert(*each.object);
  }
  for (const Rollout& each : rollouts_in(impact)) {
    if (each.restarts() || each.is_replaced() || each.pods() == 0 || is_restarted_by_controller(each.after)) continue;
    const ObjectId& id = each.step.id();
    std::vector<std::string> names;
    for (const kinds::Reference& reference : read_at_start(each.after)) {
      const std::set<std::string>& keys = changed[reference.target];
      const bool is_stale = reference.keys.empty() ? !keys.empty() : keys.contains(reference.keys.front());
      if (is_stale) add_once(names, reference.target.str(id.ns));
    }
    if (names.empty()) continue;

    const CommandLine restart{"kubectl", "-n", id.ns, "rollout", "restart", lower(id.kind) + "/" + id.name};
    impact.add(Severity::warning, Code::stale_config, id,
               fmt::format(" reads {} at start, and nothing restarts it", some_of(names)),
               lacking.contains(id) ? "" : "Afterwards: " + shell_line(restart, impact.plan.options.connection_flags));
  }
}

}  // namespace davit::checks
