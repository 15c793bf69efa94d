#include "checks/checks.hpp"

namespace davit::checks {
namespace {

constexpr Check* all_checks[] = {
    record_namespace, missing_record, allowed_namespaces, pruned_references, foreign_contents, volume_claims,
    accounts_in_use,  crd_upgrades,   missing_accounts,   iam_links,         unavailable_apis, empty_takeover,
    app_rename,       dropped_edges,  kept_hand_edits,    unvalidated,       unseen_objects,   resource_schemas,
    app_elsewhere,    failure_hooks,  way_around_hooks,   missing_rights,
};

std::pair<bool, std::pair<std::string_view, int>> position_of(const plan::Finding& finding) {
  const bool of_rights = finding.code == Code::forbidden || finding.code == Code::missing_rights;
  if (finding.severity != Severity::error || of_rights) return {of_rights, {}};
  return {false, {finding.text.where.file, finding.text.where.line}};
}

}  // namespace

Findings run_checks(const Plan& plan, const ClusterState& cluster) {
  Findings findings = plan.findings;
  for (Check* check : all_checks) check(plan, cluster, findings);
  std::ranges::stable_sort(findings.all, {}, position_of);
  return findings;
}

}  // namespace davit::checks
