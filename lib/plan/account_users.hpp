// Keeps accounts and their RBAC from being pulled from under whoever acts as them.
#pragma once

#include <map>
#include <vector>

#include "plan/plan.hpp"

namespace davit::plan {

// The deletes that would take the caller's own rights away.
std::vector<graph::Node> identity_of_caller(const Plan& plan, const ClusterState& cluster);

// The deletes that would strand a released custom resource, each with that resource.
std::map<graph::Node, ObjectId> identity_of_released(const Plan& plan);

// Adds a problem for each resource outside the plan that would lose its account or rights, and a warning for pods.
void check_accounts_in_use(Plan& plan, const ClusterState& cluster);

// Says what to restore for a resource whose finalizer needs an account that no longer exists.
Diagnostic account_gone(const Object& resource, const ObjectId& account);

// Adds a warning for each object that names an account which is not there when it needs it.
void check_accounts_exist(Plan& plan, const ClusterState& cluster);

}  // namespace davit::plan
