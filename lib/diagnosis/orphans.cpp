#include "diagnosis/orphans.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace davit::diagnosis {
namespace {

// Flux names an object NAMESPACE_NAME_GROUP_KIND, and writes a colon in its name as two underscores.
std::optional<ObjectId> object_in_flux_inventory(const std::string& text) {
  const std::vector<std::string> parts = split(text, '_');
  if (parts.size() < 4) return std::nullopt;
  const ObjectId id{parts[parts.size() - 2], parts.back(), parts.front(),
                    replace_all(join({parts.begin() + 1, parts.end() - 2}, "_"), "__", ":")};
  return is_dns_label(lower(id.kind)) && is_path_segment(id.name) && (id.ns.empty() || is_dns_label(id.ns))
             ? std::optional(id)
             : std::nullopt;
}

// Flux deletes only what still has the resource's labels, and has no mark that keeps it.
bool would_flux_delete(const Object& resource, const Object& made) {
  const std::string& group = resource.id().group;
  const std::string owner = resource.id().kind == "ResourceSet" ? "resourceset." + group : group;
  if (made.label(owner + "/name") != resource.id().name || made.label(owner + "/namespace") != resource.id().ns)
    return false;
  const auto is_marked = [&](const std::string& key, std::string_view value) {
    return lower(made.annotation(key)) == value || lower(made.label(key)) == value;
  };
  if (resource.id().kind == "HelmRelease") return !is_marked("helm.sh/resource-policy", "keep");
  return !is_marked(group + "/prune", "disabled") && !is_marked(group + "/reconcile", "disabled") &&
         !is_marked(group + "/ssa", "ignore");
}

Advice orphans_in_flux_inventory(const Object& resource, const plan::ClusterState& cluster) {
  std::vector<std::string> names;
  std::vector<std::string> unseen;
  Advice advice;
  for (const Json& entry : list_at(resource.body(), "status.inventory.entries")) {
    const std::optional<ObjectId> id = object_in_flux_inventory(text_at(entry, "id"));
    if (!id) continue;
    const plan::Found found = cluster.get(*id);
    if (found.object == nullptr && !found.is_absent) unseen.push_back(id->str());
    if (found.object == nullptr || !would_flux_delete(resource, *found.object)) continue;
    names.push_back(id->str());
    advice.commands.push_back(kubectl(id->ns, {"delete", argument_for(*id), "--ignore-not-found", "--wait=false"}));
  }
  // Flux lists them in the order in which it applies them.
  std::ranges::reverse(advice.commands);
  if (!unseen.empty()) advice.text = fmt::format("That may orphan {}, which cannot be read. ", some_of(unseen));
  advice.text += names.empty()
                     ? "Nothing is seen that Flux would have deleted."
                     : fmt::format("That orphans {}. To delete {}:", some_of(names), names.size() == 1 ? "it" : "them");
  return advice;
}

}  // namespace

Advice orphans_of(const Object& resource, const plan::ClusterState& cluster) {
  const Json& body = resource.body();
  const ObjectId& id = resource.id();
  if (has(body, "spec.kubeConfig") || has(body, "spec.cluster.kubeconfigSecretRef"))
    return {"That orphans what it has made on another cluster."};
  const std::string& policy = text_at(body, "spec.deletionPolicy");
  const bool keeps_all = id.is({"kustomize.toolkit.fluxcd.io", "Kustomization"}) && !true_at(body, "spec.prune") &&
                         is_among(policy, {"", "MirrorPrune"});
  const bool is_suspended = id.group.ends_with(".fluxcd.io") && true_at(body, "spec.suspend");
  if (true_at(body, "spec.noopDelete") || policy == "Orphan" || keeps_all || is_suspended)
    return {"It was not going to delete what it has made."};
  if (!at(body, "status.inventory.entries").empty()) return orphans_in_flux_inventory(resource, cluster);
  if (id.is({"kappctrl.k14s.io", "App"}) || id.is({"packaging.carvel.dev", "PackageInstall"})) {
    // The label finds the objects even when their record has gone with its Namespace.
    const std::string& label = text_at(body, "status.deploy.kapp.associatedResources.label");
    const std::string app = id.name + ".app";
    Advice advice{fmt::format("That orphans the app {}. To delete it:", app),
                  {{"davit", "delete", "-a", app, "-n", id.ns}}};
    if (!label.empty()) advice.commands.push_back({"davit", "delete", "-a", "label:" + label, "-n", id.ns});
    return advice;
  }
  return {"That orphans whatever it has made, in the cluster or outside. It does not tell what that is."};
}

}  // namespace davit::diagnosis
