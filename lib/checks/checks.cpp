#include "checks/checks.hpp"

#include "checks/impact.hpp"

namespace davit::checks {

using Check = void(const Plan&, const ClusterState&, Findings&);
using ImpactCheck = void(Impact&);

// The table of checks. Each is one function, in the file of its family, and they run in this order.
#define DAVIT_CHECKS                                                                                                  \
  record_namespace, missing_record, allowed_namespaces, pruned_references, foreign_contents, volume_claims,           \
      accounts_in_use, crd_upgrades, missing_accounts, iam_links, unavailable_apis, empty_takeover, app_rename,       \
      dropped_edges, kept_hand_edits, unvalidated, unseen_objects, resource_schemas, new_pods, app_elsewhere,         \
      failure_hooks, hint_at_skipping_hooks, missing_rights, terminating_namespace, remembered_rules, erased_history, \
      rollback_manifests, undone_rollback, unfollowed_marks, dependents
#define DAVIT_IMPACT_CHECKS \
  data_loss, orphaned_finalizers, downtime, missing_references, exposure, rights, stale_config, restarts

Check DAVIT_CHECKS;
ImpactCheck DAVIT_IMPACT_CHECKS;

namespace {

std::pair<bool, std::pair<std::string_view, int>> position_of(const plan::Finding& finding) {
  const bool of_rights = finding.code == Code::forbidden || finding.code == Code::missing_rights;
  if (finding.severity != Severity::error || of_rights) return {of_rights, {}};
  return {false, {finding.text.where.file, finding.text.where.line}};
}

}  // namespace

Findings run_checks(const Plan& plan, const ClusterState& cluster) {
  Findings findings = plan.findings;
  for (Check* check : {DAVIT_CHECKS}) check(plan, cluster, findings);
  std::ranges::stable_sort(findings.all, {}, position_of);
  return findings;
}

std::vector<plan::Finding> assess_impact(const Plan& plan, const ClusterState& cluster) {
  if (!plan.writes() || !plan.findings.of(Severity::error).empty()) return {};
  Impact impact(plan, cluster);
  for (ImpactCheck* check : {DAVIT_IMPACT_CHECKS}) check(impact);
  return std::move(impact.findings);
}

}  // namespace davit::checks
