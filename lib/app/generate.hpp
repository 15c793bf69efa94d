// Manifests that davit derives from an app's own: an installer's RBAC, and the guard.
#pragma once

#include "kube/client.hpp"
#include "plan/installer.hpp"

namespace davit::app {

// With a cluster it also covers what would be pruned, and knows the roles that the manifests refer to. `client` may
// be null.
Objects installer_for(kube::Client* client, const plan::Options& options, Objects documents,
                      const plan::Installer& installer);

// Needs no cluster.
Objects guards_for(const plan::Options& options, const Objects& documents);

}  // namespace davit::app
