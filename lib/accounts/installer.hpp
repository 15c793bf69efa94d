// The least that an account needs in order to install, update and remove a set of manifests.
#pragma once

#include "plan/cluster_state.hpp"
#include "plan/desired_state.hpp"

namespace davit::accounts {

// What an account is to be able to do with an app.
struct Purposes {
  bool deploy = false;  // And delete.
  bool rollback = false;
  bool diagnose = false;
  bool preview = false;

  [[nodiscard]] bool writes() const { return deploy || rollback; }
  [[nodiscard]] bool reads_history() const { return rollback || preview; }
};

struct Installer {
  ObjectId account;
  Purposes purposes;
  bool escalate = false;        // By bind and escalate on the manifests' roles, instead of holding their rights.
  bool for_controller = false;  // kapp-controller or OLM acts as the account, not davit.
  bool (*asks_to_be_replaced)(const Object& manifest) = [](const Object&) { return false; };
};

struct InstallerRights {
  rbac::Grants grants;
  std::set<std::string> namespaces_to_come;  // A Role cannot be put in one that the app has yet to create.
};

// Replaces each ClusterServiceVersion by what OLM makes of it. Returns whether there was one.
bool unpack_bundle(Objects& documents, const std::string& ns);

// `cluster` gives the inventory, the Namespaces that exist and the roles that the manifests refer to; it may be empty.
// `earlier` are the manifests of stored revisions. `olm` says which controller it is for, if any.
InstallerRights installer_rights(const Installer& installer, const plan::DesiredState& want, const Objects& earlier,
                                 const plan::ClusterState& cluster, bool olm);

// The account, with its roles and bindings, which are named after `app`.
Objects installer_manifests(const ObjectId& account, InstallerRights rights, const AppName& app);

// Says where the rights let it read any Secret, if they do.
std::optional<Diagnostic> secrets_warning(const InstallerRights& rights,
                                          const std::set<std::string>& record_namespaces);

}  // namespace davit::accounts
