#include "migrate/helm_takeover.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "chart/earlier_release.hpp"
#include "compat/policies.hpp"
#include "kinds/builtin.hpp"
#include "kube/requests.hpp"
#include "object/marks.hpp"
#include "object/other_tools.hpp"
#include "observe/reads.hpp"

namespace davit::migrate {
namespace {

using chart::latest_of;
using chart::release_in;

// The objects of the release that the app does not take, and that may still be Helm's. Nothing if that cannot be told.
std::optional<std::set<ObjectId>> not_taken(kube::Client& client, const std::string& release, const Objects& records,
                                            const std::set<ObjectId>& taken, plan::ClusterState& cluster) {
  const Object& last = latest_of(records);
  std::vector<plan::Lookup> rest;
  for (const Object& record : records) {
    if (&record != &last && record.label("status") != "deployed") continue;
    const auto objects = chart::objects_of_release(release_in(record), /*with_hooks=*/false);
    if (!objects) return std::nullopt;
    for (const Object& object : *objects) {
      ObjectId id = object.id();
      const ApiResource* resource = cluster.discovery.preferred(id.group_kind());
      if (resource == nullptr) continue;
      if (id.ns.empty() || !resource->namespaced) id.ns = resource->namespaced ? record.id().ns : "";
      if (!taken.contains(id) || !cluster.previous_owners.contains(id)) rest.push_back({id, *resource, true});
    }
  }
  cluster.ask(rest);
  observe::read(client, cluster);
  std::set<ObjectId> ids;
  for (const plan::Lookup& each : rest) {
    const Object* live = cluster.find(each.id);
    if (live != nullptr ? helm_release_of(*live) == release : !cluster.known_absent(each.id)) ids.insert(each.id);
  }
  return ids;
}

// A helmfile says all that a release is to have, so the rest is pruned, as helmfile would. Returns those that still
// stay.
std::set<ObjectId> prune_for_helmfile(std::set<ObjectId> ids, plan::DesiredState& want, plan::ClusterState& cluster) {
  const plan::StackObjects& planned = *cluster.rest_of_stack.of_helmfile;
  std::erase_if(ids, [&](const ObjectId& id) {
    if (const auto* entry = find_in(planned.objects, id)) return entry->app != want.options.app.str();
    const Object* live = cluster.find(id);
    if (live == nullptr) return false;
    cluster.inventory.try_emplace(id);
    cluster.previous_owners[id] = {"Helm"};
    compat::add_leaving_policy(*live, want);
    return true;
  });
  return ids;
}

// Why the release has to stay; empty if it need not.
std::string still_in_use(kube::Client& client, const AppName& release, const Objects& records,
                         const std::set<ObjectId>& taken, plan::DesiredState& want, plan::ClusterState& cluster) {
  std::optional<std::set<ObjectId>> rest = not_taken(client, release.str(), records, taken, cluster);
  if (!rest) return "its record cannot be read";
  if (rest->empty() && cluster.rest_of_stack.staying_releases.contains(release.str()))
    return "the next deploy deletes its records";
  if (cluster.rest_of_stack.of_helmfile && release.str() == want.options.app.str())
    rest = prune_for_helmfile(*rest, want, cluster);
  const auto name_of = [&](const ObjectId& id) { return id.str(release.ns); };
  return rest->empty() ? "" : "it still has " + some_of(mapped(*rest, name_of), 10);
}

// An object has moved here from another release of the helmfile, whose app deals with the rest.
bool is_other_apps(const std::string& release, const plan::DesiredState& want, const plan::ClusterState& cluster) {
  const auto& planned = cluster.rest_of_stack.of_helmfile;
  return planned && release != want.options.app.str() &&
         std::ranges::any_of(planned->objects, [&](const auto& each) { return each.second.app == release; });
}

// Those of which the run takes objects other than the `left`, or whose records an earlier run meant to delete.
std::set<std::string> releases_in(plan::ClusterState& cluster, const std::set<ObjectId>& left) {
  std::set<std::string> releases;
  for (const auto& [id, previous_owner] : cluster.previous_owners) {
    const Object* live = cluster.find(id);
    if (live != nullptr && !left.contains(id)) releases.insert(helm_release_of(*live));
  }
  // Whether the records may go is decided afresh.
  for (const auto& [id, live] : cluster.live) {
    if (is_helm_record(live) && !marks_of(live).present() && cluster.inventory.erase(id) > 0)
      releases.insert(id.ns + "/" + live.label("name"));
  }
  return releases;
}

// A namespace and a name.
bool can_be_release(const std::vector<std::string>& parts) {
  return parts.size() == 2 && is_dns_label(parts[0]) && std::ranges::all_of(split(parts[1], '.'), is_dns_label);
}

}  // namespace

Json retire_helm_releases(kube::Client& client, plan::DesiredState& want, plan::ClusterState& cluster) {
  Json values;
  std::set<ObjectId> taken;
  std::set<ObjectId> left;
  // Whether a hook runs is not settled yet.
  for (const plan::Desired& each : want.objects)
    (each.policy.is_written() && !each.policy.hook ? taken : left).insert(each.manifest.id());
  std::set<std::string> releases = releases_in(cluster, left);
  releases.merge(std::exchange(want.settings.helm_releases, {}));
  for (const std::string& release : releases) {
    const std::vector<std::string> parts = split(release, '/');
    if (!can_be_release(parts) || is_other_apps(release, want, cluster)) continue;
    const plan::Answer records =
        observe::until_answered(client, cluster, [&] { return chart::helm_records(cluster, {parts[0], parts[1]}); });
    if (!records.error && records.objects.empty()) continue;
    if (const Json own = records.objects.empty() ? Json() : at(release_in(latest_of(records.objects)), "config");
        !own.empty())
      values[release] = own;
    const std::string reason = records.error
                                   ? "cannot list its records: " + records.error.message
                                   : still_in_use(client, {parts[0], parts[1]}, records.objects, taken, want, cluster);
    if (!reason.empty()) {
      want.settings.helm_releases.insert(release);
      want.findings.warn(plan::Code::previous_owner,
                         {.message = fmt::format("the Helm release {} stays: {}", release, reason),
                          .hint = "Take that over, or delete it with kubectl, and deploy again. Until then, helm "
                                  "uninstall would delete this app's objects too."});
      continue;
    }
    for (const Object& record : records.objects) {
      cluster.inventory.try_emplace(record.id());
      cluster.previous_owners[record.id()] = {"Helm", true};
    }
  }
  if (!values.empty() && want.settings.history_max == 0) {
    want.findings.warn(plan::Code::history,
                       {.message = "with --history-max 0, the values of the Helm release are not kept",
                        .hint = "Export them first, with helm get values."});
  }
  return values;
}

}  // namespace davit::migrate
