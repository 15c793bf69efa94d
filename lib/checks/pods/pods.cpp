// Whether the pods that a plan creates will be admitted, fit the quotas, and find a node.
#include "checks/pods/pods.hpp"

#include "base/text.hpp"
#include "kinds/workloads.hpp"
#include "plan/new_pods.hpp"

namespace davit::checks {
namespace {

// A webhook may change the template as the workload is written, so a refusal counts only for the template that the
// server makes. Nothing while that is not known.
std::optional<Object> as_server_makes_it(const Starting& starting, const ClusterState& cluster) {
  const Step& step = starting.step;
  if (starting.before) return starting.after;
  Json body = step.body(nullptr);
  // Its own name may be taken by what it replaces.
  if (step.live) body["metadata"]["name"] = step.id().name.substr(0, 40) + "-dry-run";
  const plan::Answer* answer =
      cluster.try_write({plan::Trial::Verb::create, step.resource, step.id(), std::move(body)});
  if (answer == nullptr) return std::nullopt;
  return answer->objects.empty() ? starting.after : answer->objects.front();
}

void try_pod_of(Starting& starting, const NamespaceRules& rules, const ClusterState& cluster, Unchecked& unchecked) {
  starting.pod = plan::pod_of(plan::as_planned(starting.step, !starting.before));
  // A Pod has a dry run of its own.
  const plan::Answer* answer = starting.after.is(kinds::pod) ? nullptr : plan::try_pod(starting.pod, cluster);
  if (answer != nullptr && answer->error.is(Reason::denied)) {
    unchecked.insert("create pods");
    answer = nullptr;
  }
  if (answer != nullptr && answer->error && !answer->error.exceeds_quota()) {
    const std::optional<Object> workload = as_server_makes_it(starting, cluster);
    if (workload) starting.pod = plan::pod_of(*workload);
    answer = workload ? plan::try_pod(starting.pod, cluster) : nullptr;
  }
  if (answer != nullptr) starting.refusal = answer->error;
  starting.is_admitted = answer != nullptr && !answer->objects.empty() &&
                         !(rules.may_change(kinds::limit_range) && rules.limit_ranges().changes);
  if (!starting.is_admitted) {
    starting.pod = kinds::with_default_resources(starting.pod, rules.limit_ranges().objects);
    return;
  }
  const Json priority = at(starting.pod.body(), "spec.priorityClassName");
  starting.pod = answer->objects.front();
  if (!priority.is_null()) starting.pod.edit([&](Json& body) { body["spec"]["priorityClassName"] = priority; });
}

// By namespace. One whose claims may grow is there, although it may have no workload.
std::map<std::string, std::vector<Starting>> starting_in(const Impact& impact, const Findings& findings) {
  std::set<ObjectId> refused;
  for (const plan::Finding& each : findings.all) {
    if (each.severity == Severity::error && each.object) refused.insert(*each.object);
  }
  std::map<std::string, std::vector<Starting>> all;
  for (const Step& step : impact.plan.steps) {
    if (step.as_apply() == nullptr || step.is_later_run || refused.contains(step.id())) continue;
    if (step.object.is(kinds::claim) || step.upgrade.has(plan::Substep::Kind::await_size)) all[step.id().ns];
    const std::optional<Object> after = kinds::is_workload(step.id()) ? impact.after(step) : std::nullopt;
    const std::optional<Object> before = after && !step.starts_anew() ? impact.before(step) : std::nullopt;
    if (after && plan::makes_pods(before ? &*before : nullptr, *after))
      all[step.id().ns].push_back({step, before, *after});
  }
  return all;
}

}  // namespace

void new_pods(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  if (!plan.options.check_creates || !plan.writes()) return;
  const Impact impact(plan, cluster);
  const bool brings_nodes = std::ranges::any_of(plan.steps, [](const Step& step) {
    return step.as_apply() != nullptr &&
           is_among(step.id().kind, {"Node", "NodePool", "MachineDeployment", "MachineSet"});
  });
  Unchecked unchecked;
  for (auto& [ns, starting] : starting_in(impact, findings)) {
    const NamespaceRules rules(impact, ns);
    for (Starting& each : starting) {
      try_pod_of(each, rules, cluster, unchecked);
      check_admission(each, rules, impact, findings);
      if (!brings_nodes) check_scheduling(each, cluster, findings, unchecked);
    }
    check_quotas(ns, starting, rules, impact, findings, unchecked);
  }
  if (unchecked.empty()) return;
  findings.note(Code::not_checked, "Not checked: whether the pods will start, since you may not " +
                                       join({unchecked.begin(), unchecked.end()}, ", ") + ".");
  findings.all.back().is_general = true;
}

}  // namespace davit::checks
