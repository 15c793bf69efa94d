#include "diagnosis/restoration.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "diagnosis/identity.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/references.hpp"
#include "kinds/workloads.hpp"
#include "object/marks.hpp"
#include "order/object_set.hpp"

namespace davit::diagnosis {
namespace {

bool is_about_identity(const Cause& cause) {
  return cause.code == Code::account_gone || cause.code == Code::binding_gone || cause.code == Code::role_gone;
}

// The manifests that the cause calls for, whether or not their objects exist. Live roles and bindings complete the
// picture, but are not among them.
Objects called_for(const Cause& cause, const History& history, Access& access) {
  Objects all = history.manifests;
  const std::set<ObjectId> own = ids_of(all);
  std::ranges::copy_if(access.rbac(cause.resource.id().ns).index.objects(), std::back_inserter(all),
                       [&](const Object& each) { return !own.contains(each.id()); });
  const order::ObjectSet set(all, access.cluster.discovery);
  std::set<graph::Node> nodes;
  const auto add = [&](const graph::Nodes& more) { nodes.insert(more.begin(), more.end()); };
  const auto add_identity = [&](const ObjectId& account) {
    add(set.rbac().identity_of(rbac::principal_of(account).without_universal_groups()));
  };
  graph::Nodes workloads;
  if (is_about_identity(cause)) add_identity(cause.lacking);
  if (cause.code == Code::no_controller && kinds::is_custom(cause.resource.id()))
    workloads = set.controllers(cause.resource.id().group_kind());
  if (cause.code == Code::no_backend) {
    add(set.find(cause.lacking));
    workloads = set.backends(cause.lacking);
  }
  for (const graph::Node node : workloads) {
    if (!kinds::rolls_out(all[node].id())) continue;
    nodes.insert(node);
    add_identity(kinds::pod_account(all[node]));
    for (const kinds::Reference& each : kinds::references(all[node])) add(set.find(each.target));
  }
  for (const graph::Node node : graph::Nodes(nodes.begin(), nodes.end()))
    add(set.find(kinds::namespace_id(all[node].id().ns)));
  Objects found;
  for (const graph::Node node : nodes) {
    if (node < history.manifests.size() && !kinds::account_of_token(all[node])) found.push_back(all[node]);
  }
  return found;
}

// No annotation may make it a hook, or keep it from being deleted again.
Object as_temporary(Object manifest, const Cause& cause, const plan::ClusterState& cluster) {
  const bool is_binding = kinds::is_binding(manifest.id());
  // If the run is killed, the cluster takes the rights away by itself once their owner is gone.
  const Object* owner = &cause.resource;
  if (!is_among(owner->id().ns, {"", manifest.id().ns}))
    owner = cluster.get(kinds::namespace_id(owner->id().ns)).object;
  const bool is_owned = is_binding && is_about_identity(cause) && owner != nullptr && owner->terminating() &&
                        !is_among("foregroundDeletion", texts_at(owner->body(), "metadata.finalizers"));
  const std::map<std::string, std::string> annotations = text_map_at(manifest.body(), "metadata.annotations");
  manifest.edit([&](Json& body) {
    Json& metadata = body["metadata"];
    for (const char* key : {"annotations", "ownerReferences", "finalizers"}) metadata.erase(key);
    for (const auto& [key, value] : annotations) {
      if (key == secret_fields_annotation || is_among(key, kinds::iam_annotations()))
        metadata["annotations"][key] = value;
    }
    if (is_owned)
      metadata["ownerReferences"].push_back({{"apiVersion", owner->api_version()},
                                             {"kind", owner->id().kind},
                                             {"name", owner->id().name},
                                             {"uid", owner->uid()}});
    if (is_binding && is_about_identity(cause))
      body["subjects"] =
          Json::array({{{"kind", cause.lacking.kind}, {"namespace", cause.lacking.ns}, {"name", cause.lacking.name}}});
  });
  return manifest;
}

// A Role or RoleBinding of a Namespace that takes no new objects can only come back for the whole cluster.
Object for_whole_cluster(const Object& manifest) {
  const auto name_for = [&](const std::string& name) { return fmt::format("clean-up:{}:{}", manifest.id().ns, name); };
  Json body = manifest.body();
  body["kind"] = "Cluster" + manifest.id().kind;
  body["metadata"] = {{"name", name_for(manifest.id().name)}};
  if (text_at(body, "roleRef.kind") == kinds::role.kind)
    body["roleRef"].update({{"kind", kinds::cluster_role.kind}, {"name", name_for(text_at(body, "roleRef.name"))}});
  return Object(std::move(body));
}

// Empty if it stays within the namespace.
std::string reach_of(const Object& manifest, const Cause& cause, const std::string& ns, Access& access) {
  const std::string name = manifest.id().str(ns);
  if (manifest.id().ns != ns) return fmt::format("{} is outside {}", name, ns);
  if (cause.code == Code::no_backend) return fmt::format("{} will answer for {}", name, cause.caller.id().str());
  if (!kinds::iam_links(manifest).empty()) return name + " is linked to a cloud provider's IAM";
  if (kinds::is_workload(manifest.id())) return name + " runs pods, which may reach their node";
  if (!manifest.is(kinds::service_account)) return "";
  for (const Object& binding : access.bindings_of(manifest.id())) {
    if (binding.id().ns != ns) return fmt::format("{} gets the rights of {}", name, binding.id().str(ns));
  }
  return access.rbac().is_complete ? "" : name + " may get rights through bindings that you cannot see";
}

bool is_missing(const Object& manifest, const History& history, const plan::ClusterState& cluster) {
  const bool is_scaled = kinds::rolls_out(manifest.id()) && history.wanted.contains(manifest.id()) &&
                         int_at(manifest.body(), "spec.replicas") > 0;
  const plan::Found found = cluster.get(manifest.id(), is_scaled);
  return found.is_absent || (is_scaled && found.object != nullptr && kinds::pod_count(*found.object) == 0);
}

}  // namespace

std::vector<AppName> apps_around(const Cause& cause, Access& access) {
  Objects marked{cause.resource, cause.caller};
  const ApiResource* resource = access.cluster.discovery.preferred(cause.resource.id().group_kind());
  if (is_about_identity(cause)) {
    append(marked, access.bindings_of(cause.lacking));
  } else if (cause.code == Code::no_controller && resource != nullptr) {
    if (const Object* definition = access.cluster.get(kinds::definition_id(*resource)).object)
      marked.push_back(*definition);
    for (const Access::Finalizing& each : access.finalizing(cause.resource.id().group_kind())) {
      if (each.names_group) marked.push_back(each.binding);
    }
  }
  std::vector<AppName> apps;
  for (const Object& each : marked) {
    if (const std::optional<AppName> app = app_named(marks_of(each).owner)) apps.push_back(*app);
  }
  return apps;
}

Restoration restoration_for(const Cause& cause, const History& history, Access& access) {
  const plan::ClusterState& cluster = access.cluster;
  const Objects manifests = called_for(cause, history, access);
  const std::set<ObjectId> ids = ids_of(manifests);
  Restoration restoration{history.app};
  const auto add = [&](const Object& manifest) {
    if (history.wanted.contains(manifest.id())) {
      restoration.lasting.insert(manifest.id());
    } else if (cause.resource.terminating() || cause.code == Code::no_backend) {
      restoration.temporary.emplace(manifest.id(), as_temporary(manifest, cause, cluster));
    } else {
      return;
    }
    if (std::string reach = reach_of(manifest, cause, history.app.ns, access); !reach.empty())
      restoration.beyond.insert(std::move(reach));
  };
  Objects homeless;
  for (const Object& each : manifests) {
    const ObjectId home = kinds::namespace_id(each.id().ns);
    if (!home.name.empty() && !cluster.takes_new_objects(home.name) &&
        !(ids.contains(home) && cluster.get(home).is_absent)) {
      homeless.push_back(each);
    } else if (is_missing(each, history, cluster)) {
      add(each);
    }
  }
  if (homeless.empty()) return restoration;
  if (!is_about_identity(cause)) return {};
  const bool stays_gone = cause.code == Code::account_gone && !restoration.lasting.contains(cause.lacking) &&
                          !restoration.temporary.contains(cause.lacking);
  if (stays_gone && !may_be_impersonated(cause.resource, access)) return {};
  // Rights in the whole cluster come last, and only for a Namespace that is still there to be cleaned.
  for (const Object& each : restoration.empty() ? homeless : Objects{}) {
    const bool is_rbac = each.is(kinds::role) || each.is(kinds::role_binding);
    if (is_rbac && !cluster.get(kinds::namespace_id(each.id().ns)).is_absent &&
        cluster.get(for_whole_cluster(each).id()).is_absent)
      add(for_whole_cluster(each));
  }
  return restoration;
}

void merge(Restoration& all, Restoration more) {
  all.app = more.app;
  all.lasting.merge(more.lasting);
  all.beyond.merge(more.beyond);
  all.temporary.merge(more.temporary);
  // What several need goes only after them all.
  for (const auto& [id, other] : more.temporary) {
    const std::vector<Json>& owners = list_at(other.body(), "metadata.ownerReferences");
    const std::vector<Json>& subjects = list_at(other.body(), "subjects");
    all.temporary.at(id).edit([&](Json& body) {
      if (owners.empty()) body["metadata"].erase("ownerReferences");
      if (has(body, "metadata.ownerReferences") && !is_among(owners.front(), list_at(body, "metadata.ownerReferences")))
        body["metadata"]["ownerReferences"].push_back(owners.front());
      for (const Json& each : subjects) {
        if (!is_among(each, list_at(body, "subjects"))) body["subjects"].push_back(each);
      }
    });
  }
}

}  // namespace davit::diagnosis
