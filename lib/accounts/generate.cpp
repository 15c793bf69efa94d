#include "accounts/generate.hpp"

#include "kinds/builtin.hpp"
#include "observe/app_state.hpp"
#include "observe/reads.hpp"
#include "plan/guard.hpp"
#include "plan/required_rights.hpp"

namespace davit::accounts {

namespace {

// The manifests that a rollback could write, and that can still be written.
Objects stored_manifests(kube::Client& client, const state::Record& record, const Discovery& discovery) {
  Objects all;
  for (const state::Revision& revision : record.revisions) {
    if (state::read_parts(client, record.app, revision).empty()) continue;
    state::Input input = state::load_revision(client, record.app, revision);
    plan::DesiredState stored{.options = input.options, .settings = record.settings};
    stored.options.skip_unserved = true;
    for (Object& document : input.documents) stored.objects.push_back({std::move(document)});
    append(all, plan::fit_to_cluster(std::move(stored), discovery).manifests());
  }
  std::erase_if(all, [&](const Object& each) { return discovery.preferred(each.id().group_kind()) == nullptr; });
  return all;
}

}  // namespace

InstallerRights rights_for(kube::Client* client, plan::DesiredState want, const Installer& installer) {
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
  Objects earlier;
  if (client != nullptr) {
    if (installer.purposes.rollback && app_state.record)
      earlier = stored_manifests(*client, *app_state.record, want.discovery);
    std::vector<plan::Lookup> lookups = plan::outside_roles(want.manifests());
    append(lookups, plan::outside_roles(earlier));
    for (const Object& manifest : want.manifests()) {
      if (manifest.is(kinds::name_space)) lookups.push_back({manifest.id(), kinds::resource_of(kinds::name_space)});
    }
    cluster.ask(lookups);
    observe::read(*client, cluster);
  }
  return installer_rights(installer, want, earlier, cluster, olm);
}

Objects guards_for(plan::DesiredState want) {
  const Discovery assumed = kinds::assumed_discovery(want.manifests());
  want = plan::fit_to_cluster(std::move(want), assumed);
  throw_if_any(want.findings.of(plan::Severity::error));
  return plan::guards_for(want.manifests(), want.discovery);
}

}  // namespace davit::accounts
