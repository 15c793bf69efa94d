// What a plan newly opens to the network, or gives a hold on its node.
#include "base/text.hpp"
#include "checks/impact.hpp"
#include "kinds/workloads.hpp"
#include "object/selector.hpp"

namespace davit::checks {
namespace {

using Exposures = std::set<std::string>;

// A LoadBalancer has one too.
constexpr std::string_view node_port = "a NodePort";

Exposures exposures_of_pods(const Object& workload) {
  Exposures found;
  const Json& spec = at(workload.body(), kinds::pod_spec_path(workload.id()));
  for (const char* field : {"hostNetwork", "hostPID", "hostIPC"}) {
    if (true_at(spec, field)) found.insert(field);
  }
  for (const Json* path : find_all(spec, "volumes[].hostPath.path")) found.insert("hostPath " + text_of(*path));
  for (const Json* container : kinds::containers_of(workload)) {
    if (true_at(*container, "securityContext.privileged")) found.insert("a privileged container");
  }
  return found;
}

Exposures exposures_of(const Object& object) {
  if (kinds::is_workload(object.id())) return exposures_of_pods(object);
  Exposures found;
  const auto add_host = [&](const std::string& host) {
    found.insert(host.empty() ? "every host" : "the host " + host);
  };
  const Json& spec = at(object.body(), "spec");
  if (object.is(kinds::service)) {
    if (text_at(spec, "type") == "LoadBalancer") found.insert("a LoadBalancer");
    if (text_at(spec, "type") == "NodePort") found.emplace(node_port);
    for (const std::string& address : texts_at(spec, "externalIPs")) found.insert("the external IP " + address);
  } else if (object.is(kinds::ingress)) {
    for (const Json& rule : list_at(spec, "rules")) add_host(text_at(rule, "host"));
    if (has(spec, "defaultBackend")) add_host("");
  } else if (object.id().group == "gateway.networking.k8s.io") {
    for (const std::string& host : texts_at(spec, "hostnames")) add_host(host);
  }
  return found;
}

// A NetworkPolicy is not missed if the pods that it selects go too, or if it only gets another name.
bool is_missed(const Impact& impact, const Object& policy, const std::vector<const Step*>& neighbours) {
  if (impact.deletes(kinds::namespace_id(policy.id().ns))) return false;
  const Json& selector = at(policy.body(), "spec.podSelector");
  bool some_go = false;
  bool some_stay = false;
  for (const Step* step : neighbours) {
    if (step->object.is(kinds::network_policy)) {
      if (step->action() == Action::create && at(step->object.body(), "spec.podSelector") == selector) return false;
    } else if (selects(selector, kinds::pod_labels(step->object))) {
      (step->deletes() ? some_go : some_stay) = true;
    }
  }
  return some_stay || !some_go;
}

}  // namespace

void exposure(Impact& impact) {
  std::map<std::string, std::vector<const Step*>> neighbours;
  for (const Step& step : impact.plan.steps) {
    const bool is_new_policy = step.object.is(kinds::network_policy) && step.action() == Action::create;
    if (is_new_policy || kinds::is_workload(step.id())) neighbours[step.id().ns].push_back(&step);
  }
  for (const Step& step : impact.plan.steps) {
    if (!impact.is_new_write(step)) continue;
    if (step.deletes() && step.object.is(kinds::network_policy) &&
        is_missed(impact, step.object, neighbours[step.id().ns])) {
      impact.add(Severity::warning, Code::exposure, step.id(), " is removed, and no longer applies to its pods");
    }
    Exposures added = step.deletes() ? Exposures{} : exposures_of(step.object);
    if (added.empty()) continue;
    const Object before = impact.before(step).value_or(Object());
    for (const std::string& old : exposures_of(before)) added.erase(old);
    if (text_at(before.body(), "spec.type") == "LoadBalancer") added.erase(std::string(node_port));
    if (added.empty()) continue;
    impact.add(Severity::warning, Code::exposure, step.id(), " gets " + some_of({added.begin(), added.end()}));
  }
}

}  // namespace davit::checks
