// What an update of a CRD does to the resources that exist.
#include <fmt/core.h>

#include "base/text.hpp"
#include "checks/checks.hpp"
#include "kinds/crd_changes.hpp"

namespace davit::checks {

void crd_upgrades(const Plan& plan, const ClusterState& /*cluster*/, Findings& findings) {
  for (const Step& step : plan.steps) {
    if (!step.object.is(kinds::crd) || step.as_apply() == nullptr || step.action() == Action::create || !step.live ||
        step.live->is_partial())
      continue;
    kinds::DefinitionRisks risks = kinds::risks_of_update(*step.live, step.object);
    if (!risks.fatal.empty()) {
      // The server says the same, less clearly.
      std::erase_if(findings.all,
                    [&](const plan::Finding& each) { return each.code == Code::rejected && each.object == step.id(); });
    }
    for (const std::string& risk : risks.fatal) {
      findings.error(Code::crd_upgrade, step.object, risk,
                     "A scope cannot change. A version can go once its resources are migrated, and it has left "
                     "status.storedVersions.");
    }
    constexpr std::size_t most_listed = 10;
    const std::size_t count = risks.breaking.size();
    if (count == 0) continue;
    risks.breaking.resize(std::min(count, most_listed));
    if (count > most_listed) risks.breaking.push_back(fmt::format("and {} more", count - most_listed));
    findings.warn(Code::crd_upgrade, step.object, "its resources may lose fields, or stop being valid",
                  join(risks.breaking, "\n"));
  }
}

}  // namespace davit::checks
