// The checks of a plan. Each reads the plan and what is known of the cluster, and adds to the findings.
// A check may ask the ClusterState for more, and is then run again.
#pragma once

#include "plan/plan.hpp"

namespace davit::checks {

// The planner's own findings with those of every check. Errors come by file and line, and a lack of rights last.
plan::Findings run_checks(const plan::Plan& plan, const plan::ClusterState& cluster);

// What running the plan does, the gravest first. A plan that writes nothing, or has an error, has no impact.
std::vector<plan::Finding> assess_impact(const plan::Plan& plan, const plan::ClusterState& cluster);

// What the files of this folder share. Each has one family of checks, and checks.cpp has the table of all.
using plan::Action;
using plan::ClusterState;
using plan::Code;
using plan::Findings;
using plan::Plan;
using plan::Severity;
using plan::Step;

}  // namespace davit::checks
