#include "accounts/installer.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/accounts.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/guard_policy.hpp"
#include "kinds/olm.hpp"
#include "kinds/workloads.hpp"
#include "plan/foreign_objects.hpp"
#include "plan/required_rights.hpp"
#include "plan/upgrades/upgrades.hpp"

namespace davit::accounts {
namespace {

using rbac::add_verbs;
using rbac::Grants;

ObjectId any_in(const std::string& ns) { return {.ns = ns}; }

// The names of versions to come are not known.
ObjectId names_for(const Object& manifest) {
  return manifest.annotations().contains("kapp.k14s.io/versioned") || has(manifest.body(), "metadata.generateName")
             ? any_in(manifest.id().ns)
             : manifest.id();
}

// Without the right to patch there is no dry run, and a preview compares locally.
void add_reading_rights(Grants& grants, const plan::DesiredState& want, const plan::ClusterState& cluster) {
  for (const Object& manifest : want.manifests())
    add_verbs(grants, *want.discovery.preferred(manifest.id().group_kind()), names_for(manifest), {"get"});
  for (const auto& [id, entry] : cluster.inventory) {
    if (const ApiResource* resource = want.discovery.preferred(id.group_kind()))
      add_verbs(grants, *resource, id, {"get"});
  }
  add_verbs(grants, kinds::resource_of(kinds::config_map), plan::record_id(want.options.app), {"get"});
}

// Pods, their logs and Events say why a rollout fails; its account, why a resource does not go.
void add_diagnosing_rights(Grants& grants, const plan::DesiredState& want) {
  for (const Object& manifest : want.manifests()) {
    const std::string& ns = manifest.id().ns;
    if (health::has_readiness(manifest) && !manifest.is(kinds::crd))
      add_verbs(grants, kinds::resource_of(kinds::event), any_in(ns.empty() ? "default" : ns), {"list"});
    if (kinds::is_workload(manifest.id())) {
      add_verbs(grants, kinds::resource_of(kinds::pod), any_in(ns), {"list", "watch"});
      grants.insert({ns, {"", "pods/log", "", "get"}});
      for (const KindName kind : {kinds::replica_set, kinds::job})
        add_verbs(grants, kinds::resource_of(kind), any_in(ns), {"list"});
    }
    if (const std::optional<ObjectId> account = kinds::acting_account(manifest))
      add_verbs(grants, kinds::resource_of(kinds::service_account), *account, {"get"});
  }
}

// davit creates by server-side apply, where even "create" can be held to a name, and does without list and watch.
void add_davit_rights(Grants& grants, const Objects& manifests, const plan::DesiredState& want,
                      const plan::ClusterState& cluster) {
  const auto may_delete = [&](const ObjectId& id, const ApiResource& resource) {
    add_verbs(grants, resource, id, {"get", "patch", "delete"});
    // A CRD is deleted only after a look for others' resources.
    const ApiResource* defined = id.is(kinds::crd) ? kinds::defined_resource(id, want.discovery) : nullptr;
    if (defined != nullptr) add_verbs(grants, *defined, {}, {"list"});
  };
  for (const Object& manifest : manifests) {
    const ApiResource& resource = *want.discovery.preferred(manifest.id().group_kind());
    const ObjectId id = names_for(manifest);
    may_delete(id, resource);
    add_verbs(grants, resource, id, {"create"});
    // Only a watch can see how such a Job ended.
    if (kinds::deletes_itself(manifest)) add_verbs(grants, resource, manifest.id(), {"list", "watch"});
    // The server lets a policy take a kind as its parameter only from someone who may read all of that kind.
    const auto guard = kinds::guard_in(manifest);
    if (const ApiResource* parameter = guard ? want.discovery.preferred(guard->resource.group_kind()) : nullptr) {
      grants.insert({"", {parameter->group, parameter->plural, "", "get"}});
    }
  }
  for (const auto& [id, entry] : cluster.inventory) {
    if (const ApiResource* resource = want.discovery.preferred(id.group_kind())) may_delete(id, *resource);
  }
  add_verbs(grants, kinds::resource_of(kinds::config_map), plan::record_id(want.options.app),
            {"get", "create", "patch", "delete"});
}

// The controllers create by POST and find their objects by label, neither of which can be held to a name.
void add_controller_rights(Grants& grants, const plan::DesiredState& want, const ObjectId& account, bool olm) {
  for (const Object& manifest : want.manifests()) {
    const ObjectId& id = manifest.id();
    const ApiResource& resource = *want.discovery.preferred(id.group_kind());
    add_verbs(grants, resource, any_in(id.ns), {"create"});
    add_verbs(grants, resource, any_in(olm ? "" : id.ns), {"list", "watch"});
    add_verbs(grants, resource, id, {"get", "update", "patch", "delete"});
    if (olm || !kinds::is_workload(id)) continue;
    add_verbs(grants, kinds::resource_of(kinds::pod), any_in(id.ns), {"get", "list"});
    if (id.is(kinds::deployment)) {
      add_verbs(grants, kinds::resource_of(kinds::replica_set), any_in(id.ns), {"get", "list"});
    }
  }
  if (olm) {
    grants.insert({"",
                   {std::string(kinds::cluster_extension.group), "clusterextensions/finalizers", want.options.app.name,
                    "update"}});
  } else {
    // kapp's record and its history, whose names are generated.
    add_verbs(grants, kinds::resource_of(kinds::config_map), any_in(account.ns),
              {"get", "list", "create", "update", "delete"});
  }
}

std::set<std::string> namespaces_to_come(const plan::DesiredState& want, const plan::ClusterState& cluster) {
  std::set<std::string> names;
  for (const Object& manifest : want.manifests()) {
    if (!manifest.is(kinds::name_space) || kinds::is_system_namespace(manifest.id())) continue;
    const Object* live = cluster.find(manifest.id());
    if (live == nullptr || (marks_of(*live).present() && !marks_of(*live).adopted)) names.insert(manifest.id().name);
  }
  return names;
}

}  // namespace

bool unpack_bundle(Objects& documents, const std::string& ns) {
  Objects installed;
  const auto is_version = [](const Object& each) { return each.is(kinds::cluster_service_version); };
  for (const Object& document : documents) {
    if (is_version(document)) append(installed, kinds::installed_for(document, ns));
  }
  const std::set<ObjectId> given = ids_of(documents);
  std::ranges::copy_if(installed, std::back_inserter(documents), [&](const Object& each) {
    return !given.contains(each.id()) && !given.contains({each.id().group, each.id().kind, "", each.id().name});
  });
  return std::erase_if(documents, is_version) > 0;
}

InstallerRights installer_rights(const Installer& installer, const plan::DesiredState& want, const Objects& earlier,
                                 const plan::ClusterState& cluster, bool olm) {
  const Purposes& purposes = installer.purposes;
  Objects written = purposes.writes() ? want.manifests() : Objects{};
  append(written, earlier);
  Grants grants;
  if (installer.for_controller) {
    add_controller_rights(grants, want, installer.account, olm);
  } else {
    purposes.writes() ? add_davit_rights(grants, written, want, cluster) : add_reading_rights(grants, want, cluster);
  }
  // The names of the Secrets that hold the revisions are random.
  const ApiResource secrets = kinds::resource_of(kinds::secret);
  const bool has_history = want.options.remembered.history_max != 0;
  if (has_history && purposes.reads_history()) add_verbs(grants, secrets, any_in(want.options.app.ns), {"get"});
  if (has_history && purposes.rollback) add_verbs(grants, secrets, any_in(want.options.app.ns), {"create", "delete"});
  for (const Object& manifest : installer.for_controller ? Objects{} : written) {
    const bool by_default =
        want.options.update != plan::UpdateStrategy::update && want.options.update != plan::UpdateStrategy::skip;
    grants.merge(
        plan::rights_for_upgrades(manifest, want.options, by_default || installer.asks_to_be_replaced(manifest)));
  }
  if (purposes.diagnose) add_diagnosing_rights(grants, want);
  Objects roles = earlier;
  append(roles, want.manifests());
  for (const rbac::Escalation& escalation : plan::escalations(written, roles, cluster)) {
    if (escalation.holding_suffices && !installer.escalate) {
      grants.insert(escalation.held.begin(), escalation.held.end());
      continue;
    }
    rbac::Grant verb = escalation.verb;
    // A POST carries no name for escalate to be checked against.
    if (installer.for_controller && verb.right.verb == "escalate") verb.right.name.clear();
    grants.insert(verb);
  }

  return {std::move(grants), namespaces_to_come(want, cluster)};
}

Objects installer_manifests(const ObjectId& account, InstallerRights rights, const AppName& app) {
  Objects manifests;
  if (rights.namespaces_to_come.erase(account.ns) > 0)
    manifests.push_back(bare_manifest(kinds::namespace_id(account.ns)));
  manifests.push_back(bare_manifest(account));
  Grants placed;
  for (const rbac::Grant& grant : rights.grants)
    placed.insert({rights.namespaces_to_come.contains(grant.ns) ? "" : grant.ns, grant.right});
  append(manifests, rbac::roles_granting(placed, rbac::principal_of(account).user,
                                         "davit:" + app.ns + ":" + app.name + ":" + account.name));
  return manifests;
}

std::optional<Diagnostic> secrets_warning(const InstallerRights& rights,
                                          const std::set<std::string>& record_namespaces) {
  std::vector<std::string> places;
  std::vector<std::string> to_come;
  for (const std::string& ns : record_namespaces) {
    if (rights.grants.contains({ns, {"", "secrets", "", "get"}}))
      (rights.namespaces_to_come.contains(ns) ? to_come : places).push_back(ns);
  }
  const char* why = "An app's history is in Secrets, whose names cannot be known beforehand.";
  if (!to_come.empty())
    return Diagnostic{.message = "the account may read every Secret of the cluster",
                      .hint = fmt::format("{} And no Role can be put in {}, which it makes itself.\nCreate that first, "
                                          "and deploy into it, to hold the right to it.",
                                          why, some_of(to_come))};
  if (places.empty()) return std::nullopt;
  return Diagnostic{.message = "the account may read every Secret in " + some_of(places, 10), .hint = why};
}

}  // namespace davit::accounts
