#include "accounts/generate.hpp"

#include "deploy/prepare.hpp"
#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "observe/reads.hpp"
#include "plan/guard.hpp"
#include "plan/required_rights.hpp"

namespace davit::accounts {

Objects installer_for(kube::Client* client, const plan::Options& options, Objects documents,
                      const Installer& installer) {
  documents = deploy::without_config(std::move(documents));
  const bool olm = installer.for_controller && unpack_bundle(documents, options.usual_ns());
  const observe::AppState app_state =
      client != nullptr ? observe::load_app_state(*client, options.app) : observe::AppState{};
  if (app_state.record_denied) throw kube::error_from(app_state.record_denied, "read the app's record");

  // The RBAC is often made before the CRDs that the app needs are installed, or for another cluster.
  Discovery discovery = app_state.discovery;
  const Discovery assumed = kinds::assumed_discovery(documents);
  for (const Object& document : documents) {
    discovery.add(*assumed.find(document.id().group_kind(), version_of(document.api_version())));
  }
  if (client == nullptr) discovery.add(kinds::resource_of(kinds::admission_policy));
  discovery.add(kinds::resource_of(kinds::admission_policy_binding));
  discovery.add(kinds::resource_of(kinds::service_account));

  plan::DesiredState want = plan::make_desired_state(options, std::move(documents), discovery);
  plan::apply_settings(want, app_state.record ? app_state.record->settings : plan::Settings{});
  throw_if_any(want.problems);

  plan::ClusterState cluster = observe::cluster_state_of(app_state, options.app);
  if (client != nullptr) {
    std::vector<plan::Lookup> lookups = plan::outside_roles(want.manifests);
    for (const Object& manifest : want.manifests) {
      if (manifest.is(kinds::name_space)) lookups.push_back({manifest.id(), kinds::resource_of(kinds::name_space)});
    }
    observe::look_up(*client, lookups, cluster);
  }
  return installer_manifests(installer, want, cluster, olm);
}

Objects guards_for(const plan::Options& options, const Objects& documents) {
  const plan::DesiredState want =
      plan::make_desired_state(options, deploy::without_config(documents), kinds::assumed_discovery(documents));
  throw_if_any(want.problems);
  return plan::guards_for(want.manifests, want.discovery);
}

}  // namespace davit::accounts
