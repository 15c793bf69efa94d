// Manifests that davit derives from an app's own: an installer's RBAC, and the guard.
#pragma once

#include "accounts/installer.hpp"
#include "kube/client.hpp"

namespace davit::accounts {

// With a cluster it also covers what would be pruned or rolled back to, and knows the roles that the manifests refer
// to. `client` may be null.
InstallerRights rights_for(kube::Client* client, plan::DesiredState want, const Installer& installer);

// Needs no cluster.
Objects guards_for(plan::DesiredState want);

}  // namespace davit::accounts
