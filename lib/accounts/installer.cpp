#include "accounts/installer.hpp"

#include "base/containers.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/guard_policy.hpp"
#include "kinds/olm.hpp"
#include "kinds/workloads.hpp"
#include "plan/foreign_objects.hpp"
#include "plan/required_rights.hpp"

namespace davit::accounts {
namespace {

using rbac::add_verbs;
using rbac::Grants;

ObjectId any_in(const std::string& ns) { return {.ns = ns}; }

// davit creates by server-side apply, where even "create" can be held to a name, and does without list and watch.
void add_davit_rights(Grants& grants, const plan::DesiredState& want, const plan::ClusterState& cluster) {
  const auto may_delete = [&](const ObjectId& id, const ApiResource& resource) {
    add_verbs(grants, resource, id, {"get", "patch", "delete"});
    // A CRD is deleted only after a look for others' resources.
    const ApiResource* defined = id.is(kinds::crd) ? kinds::defined_resource(id, want.discovery) : nullptr;
    if (defined != nullptr) add_verbs(grants, *defined, {}, {"list"});
  };
  for (const Object& manifest : want.manifests()) {
    const ApiResource& resource = *want.discovery.preferred(manifest.id().group_kind());
    // The names of versions to come are not known.
    const ObjectId id =
        manifest.annotations().contains("kapp.k14s.io/versioned") ? any_in(manifest.id().ns) : manifest.id();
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

// A Role cannot be put in a Namespace that the app has yet to create.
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

Objects installer_manifests(const Installer& installer, const plan::DesiredState& want,
                            const plan::ClusterState& cluster, bool olm) {
  Grants grants;
  if (installer.for_controller) {
    add_controller_rights(grants, want, installer.account, olm);
  } else {
    add_davit_rights(grants, want, cluster);
  }
  for (const rbac::Escalation& escalation : plan::escalations(want.manifests(), want.manifests(), cluster)) {
    if (escalation.holding_suffices && !installer.escalate) {
      grants.insert(escalation.held.begin(), escalation.held.end());
      continue;
    }
    rbac::Grant verb = escalation.verb;
    // A POST carries no name for escalate to be checked against.
    if (installer.for_controller && verb.right.verb == "escalate") verb.right.name.clear();
    grants.insert(verb);
  }

  Objects manifests;
  std::set<std::string> to_come = namespaces_to_come(want, cluster);
  if (to_come.erase(installer.account.ns) > 0)
    manifests.push_back(bare_manifest(kinds::namespace_id(installer.account.ns)));
  manifests.push_back(bare_manifest(installer.account));
  Grants placed;
  for (const rbac::Grant& grant : grants) placed.insert({to_come.contains(grant.ns) ? "" : grant.ns, grant.right});
  const std::string name = "davit:" + want.options.app.ns + ":" + want.options.app.name + ":" + installer.account.name;
  append(manifests, rbac::roles_granting(placed, rbac::principal_of(installer.account).user, name));
  return manifests;
}

}  // namespace davit::accounts
