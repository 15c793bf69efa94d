// The rights that running a plan takes.
#pragma once

#include "plan/plan.hpp"
#include "plan/required_reads.hpp"

namespace davit::plan {

struct RequiredRights {
  rbac::Grants direct;
  std::vector<rbac::Escalation> escalations;
};

// The roles that bindings among `objects` refer to, and that are not among them.
std::vector<Lookup> outside_roles(const Objects& objects);

// One for each role and binding of `written`. Roles are looked for in `manifests`, then in the cluster.
std::vector<rbac::Escalation> escalations(const Objects& written, const Objects& manifests,
                                          const ClusterState& cluster);

RequiredRights required_rights(const Plan& plan, const ClusterState& cluster);

}  // namespace davit::plan
