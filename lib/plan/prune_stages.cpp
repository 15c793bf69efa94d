#include "plan/prune_stages.hpp"

#include "kinds/builtin.hpp"

namespace davit::plan {
namespace {

// For each node, whether it is such a step or such a step waits for it, directly or not.
std::vector<bool> leading_to(const Plan& plan, const std::function<bool(const Step&)>& is_such) {
  std::vector<bool> leads(plan.order.size());
  const graph::Nodes sorted = plan.order.sorted();
  for (const graph::Node node : sorted | std::views::reverse) {
    if (!leads[node] && (plan.order.is_junction(node) || !is_such(plan.steps[node]))) continue;
    leads[node] = true;
    for (const std::size_t edge : plan.order.into(node)) leads[plan.order.edges()[edge].from] = true;
  }
  return leads;
}

}  // namespace

std::map<PruneStage, graph::Nodes> prune_stages(const Plan& plan) {
  const std::vector<bool> is_early = leading_to(plan, [](const Step& step) { return !step.leaves(); });
  const std::vector<bool> is_with_resources =
      leading_to(plan, [](const Step& step) { return step.deletes() && kinds::is_custom(step.id()); });
  std::map<PruneStage, graph::Nodes> stages;
  for (graph::Node node = 0; node < plan.steps.size(); ++node) {
    if (plan.steps[node].prunes() && !is_early[node])
      stages[is_with_resources[node] ? PruneStage::resources : PruneStage::rest].push_back(node);
  }
  return stages;
}

}  // namespace davit::plan
