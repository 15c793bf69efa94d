// Whether any node could ever take a workload's pods, however empty it were.
#include <fmt/core.h>

#include "base/text.hpp"
#include "checks/pods/pods.hpp"
#include "object/selector.hpp"
#include "plan/new_pods.hpp"

namespace davit::checks {
namespace {

// How far a node has come, in the order in which it is looked at.
enum class Fit : std::uint8_t { unselected, tainted, too_small, fits };

// What is not understood counts as met.
bool meets_term(const Json& term, const Object& node) {
  const auto is_understood = [](const Json& each) { return !is_among(text_at(each, "operator"), {"Gt", "Lt"}); };
  return selects({{"matchExpressions", filtered(list_at(term, "matchExpressions"), is_understood)}}, node.labels());
}

const std::vector<Json>& required_terms(const Json& spec) {
  return list_at(spec, "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms");
}

// Kubernetes' own taints tell of a state that passes, such as a node that is cordoned or is starting.
std::vector<std::string> untolerated_taints(const Json& spec, const Object& node) {
  std::vector<std::string> keys;
  for (const Json& taint : list_at(node.body(), "spec.taints")) {
    const std::string& key = text_at(taint, "key");
    const auto tolerates = [&](const Json& each) {
      return is_among(text_at(each, "effect"), {"", text_at(taint, "effect")}) &&
             is_among(text_at(each, "key"), {"", key}) &&
             (!is_among(text_at(each, "operator"), {"", "Equal"}) || text_at(each, "value") == text_at(taint, "value"));
    };
    const bool passes = key.starts_with("node.kubernetes.io/") ||
                        key.starts_with("node.cloudprovider.kubernetes.io/") || key.ends_with("not-ready");
    if (!passes && text_at(taint, "effect") != "PreferNoSchedule" &&
        std::ranges::none_of(list_at(spec, "tolerations"), tolerates))
      keys.push_back(key);
  }
  return keys;
}

// Other resources may come with a device plugin.
std::vector<std::string> lacking_resources(const kinds::Amounts& usage, const Object& node) {
  const kinds::Amounts room = kinds::amounts_in(at(node.body(), "status.allocatable"));
  std::vector<std::string> lacking;
  for (const std::string name : {"cpu", "memory", "ephemeral-storage"}) {
    const double wanted = kinds::amount_of(usage, "requests." + name);
    if (room.contains(name) && kinds::exceeds(wanted, room.at(name)))
      lacking.push_back(fmt::format("{} of {}", kinds::format_amount(name, wanted), name));
  }
  return lacking;
}

// That of the node which comes furthest, and what it lacks.
std::pair<Fit, std::vector<std::string>> best_fit(const Object& pod, std::span<const Object> nodes) {
  const Json& spec = at(pod.body(), "spec");
  const kinds::Amounts usage = kinds::usage_of_pod(pod);
  const std::vector<Json>& terms = required_terms(spec);
  std::pair<Fit, std::vector<std::string>> best{Fit::unselected, {}};
  for (const Object& node : nodes) {
    if (!has_labels(node.labels(), at(spec, "nodeSelector")) ||
        (!terms.empty() && std::ranges::none_of(terms, [&](const Json& term) { return meets_term(term, node); })))
      continue;
    std::pair fit{Fit::tainted, untolerated_taints(spec, node)};
    if (fit.second.empty()) fit = {Fit::too_small, lacking_resources(usage, node)};
    if (fit.second.empty()) return {Fit::fits, {}};
    if (fit.first > best.first) best = std::move(fit);
  }
  return best;
}

std::string selection_of(const Json& spec) {
  std::vector<std::string> labels;
  for (const auto& [key, value] : text_map_at(spec, "nodeSelector")) labels.push_back(fmt::format("{}={}", key, value));
  return join_filled({labels.empty() ? "" : "the labels " + join(labels, ", "),
                      required_terms(spec).empty() ? "" : "what its node affinity requires"},
                     " and ");
}

}  // namespace

void check_scheduling(const Starting& starting, const ClusterState& cluster, Findings& findings, Unchecked& unchecked) {
  const Json& spec = at(starting.pod.body(), "spec");
  if (!text_at(spec, "nodeName").empty() || !is_among(text_at(spec, "schedulerName"), {"", "default-scheduler"}))
    return;
  // A RuntimeClass adds tolerations.
  if (has(spec, "runtimeClassName") && !starting.is_admitted) return;
  plan::Listed nodes = plan::some_nodes(cluster);
  if (nodes.objects.size() >= plan::nodes_in_sample && best_fit(starting.pod, nodes.objects).first != Fit::fits)
    nodes = cluster.list({.kind = {"", "Node"}, .whole = true});
  if (nodes.error.is(Reason::denied)) unchecked.insert("list nodes");
  const auto [fit, lacking] = best_fit(starting.pod, nodes.objects);
  // A DaemonSet makes no pod for a node that it does not select or tolerate.
  if (nodes.objects.empty() || fit == Fit::fits || (starting.after.is(kinds::daemon_set) && fit != Fit::too_small))
    return;
  std::string why = "no node has " + selection_of(spec);
  if (fit == Fit::tainted)
    why = "each node that it may use has a taint that it does not tolerate, such as " + lacking.front();
  if (fit == Fit::too_small)
    why = "one pod requests " + join(lacking, " and ") + ", and no node that it may use is that large";
  findings.warn(Code::unschedulable, starting.step.object, "its pods will find no node: " + why,
                "An autoscaler may still bring such a node.");
}

}  // namespace davit::checks
