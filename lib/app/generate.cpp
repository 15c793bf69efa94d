#include "app/generate.hpp"

#include "app/observe.hpp"
#include "app/planning.hpp"
#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "plan/guard.hpp"
#include "plan/rights.hpp"

namespace davit::app {

Objects installer_for(kube::Client* client, const plan::Options& options, Objects documents,
                      const plan::Installer& installer) {
  documents = without_config(std::move(documents));
  const bool olm = installer.for_controller && plan::unpack_bundle(documents, options.usual_ns());
  const Situation situation = client != nullptr ? survey(*client, options.app) : Situation{};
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

  plan::Snapshot snapshot = snapshot_of(situation, options.app);
  if (client != nullptr) {
    std::vector<plan::Lookup> lookups = plan::outside_roles(intent.manifests);
    for (const Object& manifest : intent.manifests) {
      if (manifest.is(kinds::name_space)) lookups.push_back({manifest.id(), kinds::resource_of(kinds::name_space)});
    }
    look_up(*client, lookups, snapshot);
  }
  return plan::installer_manifests(installer, intent, snapshot, olm);
}

Objects guards_for(const plan::Options& options, const Objects& documents) {
  const plan::Intent intent = plan::make_intent(options, without_config(documents), kinds::assumed_catalog(documents));
  throw_if_any(intent.problems);
  return plan::guards_for(intent.manifests, intent.catalog);
}

}  // namespace davit::app
