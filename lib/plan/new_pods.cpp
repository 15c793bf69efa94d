#include "plan/new_pods.hpp"

#include "kinds/builtin.hpp"
#include "kinds/workloads.hpp"

namespace davit::plan {
namespace {

constexpr std::string_view tried_name = "dry-run";

const Json& template_in(const Object& workload) {
  return at(workload.body(), workload.is(kinds::cron_job) ? "spec.jobTemplate.spec.template" : "spec.template");
}

bool is_to_come(const ObjectId& id, const ClusterState& cluster) {
  return cluster.known_absent(id) || std::ranges::count(cluster.rest_of_stack.coming, id, &Object::id) > 0;
}

std::vector<const char*> fields_to_leave_out(const Object& pod, const ClusterState& cluster) {
  std::vector<const char*> fields;
  for (const auto& [field, kind] : {std::pair{"serviceAccountName", kinds::service_account},
                                    {"serviceAccount", kinds::service_account},
                                    {"priorityClassName", kinds::priority_class},
                                    {"runtimeClassName", kinds::runtime_class}}) {
    const std::string& name = text_at(at(pod.body(), "spec"), field);
    if (!name.empty() && is_to_come(make_id(kind, kind.group.empty() ? pod.id().ns : "", name), cluster))
      fields.push_back(field);
  }
  return fields;
}

void add_claim_volumes(Json& spec, const Object& set) {
  std::vector<Json> volumes = list_at(spec, "volumes");
  for (const Json& each : list_at(set.body(), "spec.volumeClaimTemplates")) {
    const std::string& name = text_at(each, "metadata.name");
    std::erase_if(volumes, [&](const Json& volume) { return text_at(volume, "name") == name; });
    volumes.push_back({{"name", name}, {"persistentVolumeClaim", {{"claimName", name + "-" + set.id().name + "-0"}}}});
  }
  if (!volumes.empty()) spec["volumes"] = volumes;
}

}  // namespace

std::size_t pods_at_once(const Object& workload) {
  if (!kinds::runs_to_end(workload.id())) return kinds::pod_count(workload);
  const Json& job = at(workload.body(), workload.is(kinds::job) ? "spec" : "spec.jobTemplate.spec");
  if (true_at(job, "suspend") || true_at(workload.body(), "spec.suspend")) return 0;
  const std::int64_t parallel = int_at(job, "parallelism", 1);
  return static_cast<std::size_t>(std::max<std::int64_t>(0, std::min(parallel, int_at(job, "completions", parallel))));
}

bool rolls_pods(const Object& before, const Object& after) {
  const Json& strategy = at(after.body(), "spec.updateStrategy");
  const std::int64_t partition = int_at(strategy, "rollingUpdate.partition");
  const bool is_held =
      text_at(strategy, "type") == "OnDelete" || std::cmp_greater_equal(partition, pods_at_once(after));
  return kinds::rolls_out(after.id()) && !is_held &&
         (template_in(before) != template_in(after) || true_at(before.body(), "spec.paused"));
}

bool makes_pods(const Object* before, const Object& after) {
  if (pods_at_once(after) == 0 || true_at(after.body(), "spec.paused")) return false;
  return before == nullptr || pods_at_once(after) > pods_at_once(*before) || rolls_pods(*before, after) ||
         (after.is(kinds::cron_job) && template_in(*before) != template_in(after));
}

Object pod_of(const Object& workload) {
  if (workload.is(kinds::pod)) return workload;
  const Json& from = template_in(workload);
  Json pod = {{"apiVersion", "v1"}, {"kind", kinds::pod.kind}, {"spec", Json::object()}};
  if (at(from, "spec").is_object()) pod["spec"] = at(from, "spec");
  Json& metadata = pod["metadata"] = {{"namespace", workload.id().ns},
                                      {"generateName", std::string(tried_name) + "-"},
                                      {"labels", text_map_at(from, "metadata.labels")},
                                      {"annotations", text_map_at(from, "metadata.annotations")}};
  std::string owner = workload.id().kind;
  if (workload.is(kinds::deployment)) {
    owner = kinds::replica_set.kind;
    metadata["labels"]["pod-template-hash"] = tried_name;
  } else if (kinds::runs_to_end(workload.id())) {
    owner = kinds::job.kind;
    metadata["labels"].emplace("job-name", tried_name);
  } else if (kinds::rolls_out(workload.id())) {
    metadata["labels"]["controller-revision-hash"] = tried_name;
  }
  metadata["ownerReferences"].push_back({{"apiVersion", workload.api_version()},
                                         {"kind", owner},
                                         {"name", tried_name},
                                         {"uid", "00000000-0000-0000-0000-000000000000"},
                                         {"controller", true}});
  add_claim_volumes(pod["spec"], workload);
  return Object(std::move(pod));
}

const Answer* try_pod(const Object& pod, const ClusterState& cluster) {
  if (is_to_come(kinds::namespace_id(pod.id().ns), cluster)) return nullptr;
  Json body = pod.body();
  for (const char* field : fields_to_leave_out(pod, cluster)) body["spec"].erase(field);
  return cluster.try_write({Trial::Verb::create, kinds::resource_of(kinds::pod), pod.id(), std::move(body)});
}

bool names_what_is_to_come(const Object& pod, const ClusterState& cluster) {
  return !fields_to_leave_out(pod, cluster).empty();
}

Listed some_nodes(const ClusterState& cluster) {
  return cluster.list({.kind = {"", "Node"}, .whole = true, .limit = nodes_in_sample});
}

Object as_planned(const PlannedObject& planned, bool is_new) {
  return is_new || !planned.live ? planned.object : planned.predicted(*planned.live);
}

void ask_about_pods(const Candidate& candidate, const Options& options, const ClusterState& cluster) {
  const bool is_new = candidate.action == Action::create || candidate.action == Action::replace;
  if (!options.check_creates || !kinds::is_workload(candidate.id()) || candidate.policy.update == UpdateStrategy::skip)
    return;
  const Object* before = !is_new && candidate.live ? &*candidate.live : nullptr;
  if (!is_new && (before == nullptr || before->is_partial() || !candidate.manifest_changed)) return;
  const Object after = as_planned(candidate, is_new);
  // The replicas may turn out to be an autoscaler's.
  if (!makes_pods(before, after) || (before != nullptr && template_in(*before) == template_in(after))) return;
  if (!after.is(kinds::pod)) try_pod(pod_of(after), cluster);
  if (!is_to_come(kinds::namespace_id(after.id().ns), cluster)) cluster.list(kinds::quota, after.id().ns, true);
  some_nodes(cluster);
}

}  // namespace davit::plan
