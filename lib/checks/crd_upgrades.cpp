// What an update of a CRD does to the resources that exist.
#include <fmt/core.h>

#include "base/text.hpp"
#include "checks/checks.hpp"
#include "kinds/crd.hpp"
#include "kinds/crd_changes.hpp"

namespace davit::checks {
namespace {

// The changes after which stored resources could not be read.
Diagnostics fatal_changes(const Step& step, const Object& live, const plan::Options& options) {
  Diagnostics found;
  const std::string& scope = text_at(live.body(), "spec.scope");
  if (const std::string& next = text_at(step.object.body(), "spec.scope"); next != scope) {
    found.push_back(
        step.object.problem(fmt::format("its scope changes from {} to {}", scope, next), "A scope cannot change."));
  }
  const std::vector<std::string> dropped = kinds::dropped_stored_versions(live, step.object);
  if (!dropped.empty() && !options.migrates_stored_versions) {
    found.push_back(step.object.problem(
        fmt::format("it drops {}, in which resources may be stored", join(dropped, ", ")),
        fmt::format("--migrate-stored-versions first stores them all as {}.", kinds::storage_version(step.object))));
  }
  return found;
}

}  // namespace

void crd_upgrades(const Plan& plan, const ClusterState& /*cluster*/, Findings& findings) {
  for (const Step& step : plan.steps) {
    if (!step.object.is(kinds::crd) || step.as_apply() == nullptr || step.action() == Action::create || !step.live ||
        step.live->is_partial())
      continue;
    for (Diagnostic& fatal : fatal_changes(step, *step.live, plan.options)) {
      // The server says the same, less clearly.
      std::erase_if(findings.all,
                    [&](const plan::Finding& each) { return each.code == Code::rejected && each.object == step.id(); });
      findings.add(Severity::error, Code::crd_upgrade, std::move(fatal), step.id());
    }
    constexpr std::size_t most_listed = 10;
    std::vector<std::string> risks = kinds::risks_of_update(*step.live, step.object);
    const std::size_t count = risks.size();
    if (count == 0) continue;
    risks.resize(std::min(count, most_listed));
    if (count > most_listed) risks.push_back(fmt::format("and {} more", count - most_listed));
    findings.warn(Code::crd_upgrade, step.object, "its resources may lose fields, or stop being valid",
                  join(risks, "\n"));
  }
}

}  // namespace davit::checks
