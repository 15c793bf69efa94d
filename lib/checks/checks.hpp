// The checks of a plan. Each reads the plan and what is known of the cluster, and adds to the findings.
#pragma once

#include "plan/plan.hpp"

namespace davit::checks {

// The planner's own findings with those of every check. Errors come by file and line, and a lack of rights last.
plan::Findings run_checks(const plan::Plan& plan, const plan::ClusterState& cluster);

// What the files of this folder share. Each has one family of checks, and checks.cpp has the table of all.
using plan::Action;
using plan::ClusterState;
using plan::Code;
using plan::Findings;
using plan::Plan;
using plan::Severity;
using plan::Step;

using Check = void(const Plan&, const ClusterState&, Findings&);

Check record_namespace, missing_record, empty_takeover, app_rename, failure_hooks, way_around_hooks,
    app_elsewhere;                                                                    // app.cpp
Check crd_upgrades;                                                                   // crd_upgrades.cpp
Check pruned_references, foreign_contents, volume_claims;                             // deletes.cpp
Check iam_links;                                                                      // iam_links.cpp
Check unavailable_apis, dropped_edges, kept_hand_edits, unvalidated, unseen_objects;  // limitations.cpp
Check allowed_namespaces, missing_rights;                                             // permissions.cpp
Check resource_schemas;                                                               // schemas.cpp
Check accounts_in_use, missing_accounts;                                              // service_accounts.cpp

}  // namespace davit::checks
