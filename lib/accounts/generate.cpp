#include "accounts/generate.hpp"

#include "kinds/builtin.hpp"
#include "observe/app_state.hpp"
#include "observe/lookups.hpp"
#include "plan/guard.hpp"
#include "plan/required_rights.hpp"

namespace davit::accounts {

Objects installer_for(kube::Client* client, plan::DesiredState want, const Installer& installer) {
  const plan::Options options = want.options;
  Objects documents = want.manifests();
  const bool olm = installer.for_controller && unpack_bundle(documents, options.usual_ns());
  const observe::AppState app_state =
      client != nullptr ? observe::load_app_state(*client, options.app) : observe::AppState{};
  if (app_state.record_denied) throw kube::error_from(app_state.record_denied, "read the app's record");

  // The RBAC is often made before the CRDs that the app needs are installed, or for another cluster.
  Discovery discovery = kinds::with_assumed_kinds(app_state.discovery, documents);
  if (client == nullptr) discovery.add(kinds::resource_of(kinds::admission_policy));
  discovery.add(kinds::resource_of(kinds::admission_policy_binding));
  discovery.add(kinds::resource_of(kinds::service_account));

  want.objects.clear();
  for (Object& document : documents) want.objects.push_back({std::move(document)});
  if (app_state.record) want.settings = app_state.record->settings;
  want = plan::fit_to_cluster(std::move(want), discovery);
  throw_if_any(want.findings.of(plan::Severity::error));

  plan::ClusterState cluster = observe::cluster_state_of(app_state, options.app);
  if (client != nullptr) {
    std::vector<plan::Lookup> lookups = plan::outside_roles(want.manifests());
    for (const Object& manifest : want.manifests()) {
      if (manifest.is(kinds::name_space)) lookups.push_back({manifest.id(), kinds::resource_of(kinds::name_space)});
    }
    observe::look_up(*client, lookups, cluster);
  }
  return installer_manifests(installer, want, cluster, olm);
}

Objects guards_for(plan::DesiredState want) {
  const Discovery assumed = kinds::assumed_discovery(want.manifests());
  want = plan::fit_to_cluster(std::move(want), assumed);
  throw_if_any(want.findings.of(plan::Severity::error));
  return plan::guards_for(want.manifests(), want.discovery);
}

}  // namespace davit::accounts
