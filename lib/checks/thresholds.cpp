#include "checks/thresholds.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "object/other_tools.hpp"

namespace davit::checks {

Diagnostics exceeded_thresholds(const plan::Plan& plan, const plan::Thresholds& thresholds) {
  Diagnostics reasons;
  for (const plan::Finding& each : plan.findings.all) {
    if (!thresholds.fail_on.contains(each.code)) continue;
    reasons.push_back({fmt::format("--fail-on {}: {}", name_of(each.code), each.text.message), each.text.where});
  }
  // A replacement deletes too, unless the workload keeps its pods. A hook is meant to.
  std::vector<std::string> deleted;
  for (const plan::Step& step : plan.steps) {
    const bool is_replaced = step.starts_anew() && !step.policy.hook;
    const bool is_renamed_hook = is_hook(step.object.body()) && has(step.object.body(), "metadata.generateName");
    if (is_replaced || (step.prunes() && !is_renamed_hook)) deleted.push_back(step.id().str(plan.options.implied_ns()));
  }
  if (const auto most = thresholds.max_deletes; most && deleted.size() > *most) {
    reasons.push_back({fmt::format("--max-deletes {}: the plan deletes {}{}: {}", *most,
                                   plan.count(plan::Action::replace) > 0 ? "or replaces " : "",
                                   count_of(deleted.size(), "object"), some_of(deleted))});
  }
  return reasons;
}

}  // namespace davit::checks
