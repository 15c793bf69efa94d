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
  const observe::Situation situation = client != nullptr ? observe::survey(*client, options.app) : observe::Situation{};
  if (situation.record_denied) throw kube::error_from(situation.record_denied, "read the app's record");

  // The RBAC is often made before the CRDs that the app needs are installed, or for another cluster.
  Catalog catalog = situation.catalog;
  const Catalog assumed = kinds::assumed_catalog(documents);
  for (const Object& document : documents) {
    catalog.add(*assumed.find(document.id().group_kind(), version_of(document.api_version())));
  }
  if (client == nullptr) catalog.add(kinds::resource_of(kinds::admission_policy));
  catalog.add(kinds::resource_of(kinds::admission_policy_binding));
  catalog.add(kinds::resource_of(kinds::service_account));

  plan::Intent intent = plan::make_intent(options, std::move(documents), catalog);
  plan::apply_settings(intent, situation.record ? situation.record->settings : plan::Settings{});
  throw_if_any(intent.problems);

  plan::Snapshot snapshot = observe::snapshot_of(situation, options.app);
  if (client != nullptr) {
    std::vector<plan::Lookup> lookups = plan::outside_roles(intent.manifests);
    for (const Object& manifest : intent.manifests) {
      if (manifest.is(kinds::name_space)) lookups.push_back({manifest.id(), kinds::resource_of(kinds::name_space)});
    }
    observe::look_up(*client, lookups, snapshot);
  }
  return installer_manifests(installer, intent, snapshot, olm);
}

Objects guards_for(const plan::Options& options, const Objects& documents) {
  const plan::Intent intent =
      plan::make_intent(options, deploy::without_config(documents), kinds::assumed_catalog(documents));
  throw_if_any(intent.problems);
  return plan::guards_for(intent.manifests, intent.catalog);
}

}  // namespace davit::accounts
