// Who may do what, by the roles and bindings that the cluster has now.
#pragma once

#include "plan/cluster_state.hpp"
#include "rbac/index.hpp"

namespace davit::diagnosis {

// An Access is good for one pass over the cluster's state.
class Access {
 public:
  struct Rbac {
    rbac::Index index;
    bool is_complete;  // Only then does it show that a right is missing.
  };

  // A binding that lets its subjects take the finalizers off a kind.
  struct Finalizing {
    Object binding;
    bool names_group = false;  // Rather than grant it with a wildcard.
  };

  explicit Access(const plan::ClusterState& known) : cluster(known) {}

  // The RBAC of the whole cluster or, if the caller may not read that, what there is in `ns`.
  const Rbac& rbac(const std::string& ns = {});
  // The bindings that are the account's in particular.
  Objects bindings_of(const ObjectId& account);
  const std::vector<Finalizing>& finalizing(const GroupKind& kind);

  const plan::ClusterState& cluster;

 private:
  std::map<std::string, Rbac> by_namespace_;
  std::map<GroupKind, std::vector<Finalizing>> finalizing_;
};

}  // namespace davit::diagnosis
