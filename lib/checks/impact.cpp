#include "checks/impact.hpp"

#include "base/text.hpp"
#include "kinds/references.hpp"
#include "kinds/workloads.hpp"

namespace davit::checks {
namespace {

std::optional<std::int64_t> most_replicas_under(const Object& scaler) {
  if (scaler.is(kinds::autoscaler) && has(scaler.body(), "spec.maxReplicas"))
    return int_at(scaler.body(), "spec.maxReplicas");
  if (!scaler.is({"keda.sh", "ScaledObject"})) return std::nullopt;
  return parse_integer(scaler.annotation("autoscaling.keda.sh/paused-replicas"))
      .value_or(int_at(scaler.body(), "spec.maxReplicaCount", 100));
}

}  // namespace

Impact::Impact(const Plan& of_plan, const ClusterState& of_cluster) : plan(of_plan), cluster(of_cluster) {
  for (const Step& step : plan.steps) {
    steps_.emplace(step.id(), &step);
    const auto most = step.as_apply() != nullptr ? most_replicas_under(step.object) : std::nullopt;
    if (!most) continue;
    for (const kinds::Reference& each : kinds::references(step.object)) most_replicas[each.target] = *most;
  }
}

std::optional<Object> Impact::before(const Step& step) const {
  if (step.leaves()) return step.object;
  if (!step.live || step.action() == Action::create) return std::nullopt;
  const Object* latest = cluster.find(step.id());
  return latest != nullptr && !latest->is_partial() ? *latest : step.object;
}

Object Impact::capped(Object workload) const {
  const std::int64_t* most = find_in(most_replicas, workload.id());
  if (most != nullptr && *most < int_at(workload.body(), "spec.replicas", 1))
    workload.edit([&](Json& body) { body["spec"]["replicas"] = *most; });
  return workload;
}

std::optional<Object> Impact::after(const Step& step) const {
  const std::optional<Object> written = as_written(step);
  return written ? std::optional(capped(*written)) : std::nullopt;
}

std::optional<Object> Impact::as_written(const Step& step) const {
  if (step.deletes()) return std::nullopt;
  if (step.as_apply() == nullptr) return before(step);
  if (step.action() == Action::create || step.starts_anew() || !step.live || step.live->is_partial()) {
    return step.object;
  }
  const plan::DryRun* dry_run = find_in(cluster.dry_runs, step.id());
  return dry_run != nullptr && !dry_run->error ? dry_run->applied : step.predicted(*step.live);
}

bool Impact::is_new_write(const Step& step) const {
  const plan::InventoryEntry* entry = find_in(cluster.inventory, step.id());
  const bool has_run = step.policy.hook && entry != nullptr && entry->finished == step.marks.digest;
  return step.deletes() || (step.as_apply() != nullptr && !has_run && !step.is_later_run);
}

bool Impact::supersedes_pods(const Step& step) const {
  return step.upgrade.keeps_pods() && std::ranges::any_of(plan.steps, [&](const Step& each) {
           return each.upgrade.is_superseded && kinds::pod_count(each.object) > 0 &&
                  std::ranges::count(each.upgrade.follows, step.id(), &plan::Upgrade::Neighbour::id) > 0;
         });
}

const Step* Impact::step_of(const ObjectId& id) const {
  const auto found = steps_.find(id);
  return found == steps_.end() ? nullptr : found->second;
}

const Object* Impact::look_up(const ObjectId& id, bool whole) {
  const Object* found = cluster.find(id);
  if (found != nullptr && (!whole || !found->is_partial())) return found;
  const ApiResource* resource = cluster.discovery.preferred(id.group_kind());
  const bool may_exist = resource != nullptr && resource->namespaced != id.ns.empty() && is_path_segment(id.name) &&
                         !cluster.known_absent(id) && !cluster.known_absent(kinds::namespace_id(id.ns));
  if (may_exist && !cluster.unreadable.contains(id)) {
    reads.lookups.push_back({id, *resource, whole, whole && id.is(kinds::secret)});
  }
  return nullptr;
}

void Impact::list(KindName kind, const std::string& ns) {
  const ApiResource* resource = cluster.discovery.preferred(kind);
  const bool is_listed =
      cluster.listed.contains(make_id(kind, "", "")) || cluster.listed.contains(make_id(kind, ns, ""));
  if (resource == nullptr || is_listed) return;
  reads.lists.push_back({*resource, {ns.empty() ? plan.options.implied_ns() : ns}, ns.empty()});
  if (!resource->namespaced) reads.lists.back().namespaces.clear();
}

const plan::Contents* Impact::contents_of(const ObjectId& container) {
  if (cluster.contents.contains(container)) return &cluster.contents.at(container);
  reads.contents.insert(container);
  return nullptr;
}

plan::Finding& Impact::add(Severity severity, Code code, const ObjectId& object, std::string_view text,
                           std::string hint) {
  const Step* step = step_of(object);
  Diagnostic diagnostic{name_of(object).append(text), step != nullptr ? step->object.source() : Location{},
                        std::move(hint)};
  return findings.emplace_back(plan::Finding{severity, code, object, std::move(diagnostic), true, name_of(object)});
}

}  // namespace davit::checks
