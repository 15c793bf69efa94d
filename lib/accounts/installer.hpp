// The least that an account needs in order to install, update and remove a set of manifests.
#pragma once

#include "plan/cluster_state.hpp"
#include "plan/desired_state.hpp"

namespace davit::accounts {

struct Installer {
  ObjectId account;
  bool escalate = false;        // By bind and escalate on the manifests' roles, instead of holding their rights.
  bool for_controller = false;  // kapp-controller or OLM acts as the account, not davit.
};

// Replaces each ClusterServiceVersion by what OLM makes of it. Returns whether there was one.
bool unpack_bundle(Objects& documents, const std::string& ns);

// The account, with its roles and bindings. `cluster` gives the inventory, the Namespaces that exist and the
// roles that the manifests refer to; it may be empty. `olm` says which controller it is for, if any.
Objects installer_manifests(const Installer& installer, const plan::DesiredState& want,
                            const plan::ClusterState& cluster, bool olm);

}  // namespace davit::accounts
