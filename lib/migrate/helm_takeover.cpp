#include "migrate/helm_takeover.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "chart/earlier_release.hpp"
#include "kinds/builtin.hpp"
#include "kube/requests.hpp"
#include "object/marks.hpp"
#include "object/other_tools.hpp"
#include "observe/reads.hpp"

namespace davit::migrate {
namespace {

using chart::latest_of;
using chart::release_in;

// Why the release has to stay; empty if it need not.
std::string still_in_use(kube::Client& client, const std::string& release, const Objects& records,
                         const std::set<ObjectId>& taken, plan::ClusterState& cluster) {
  const Object& last = latest_of(records);

  std::vector<plan::Lookup> rest;
  for (const Object& record : records) {
    if (&record != &last && record.label("status") != "deployed") continue;
    const auto objects = chart::objects_of_release(release_in(record), /*with_hooks=*/false);
    if (!objects) return "its record cannot be read";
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
  std::set<std::string> names;
  for (const plan::Lookup& each : rest) {
    const Object* live = cluster.find(each.id);
    if (live != nullptr ? helm_release_of(*live) == release : !cluster.known_absent(each.id)) {
      names.insert(each.id.str(last.id().ns));
    }
  }
  return names.empty() ? "" : "it still has " + some_of({names.begin(), names.end()}, 10);
}

// A namespace and a name.
bool can_be_release(const std::vector<std::string>& parts) {
  return parts.size() == 2 && is_dns_label(parts[0]) && std::ranges::all_of(split(parts[1], '.'), is_dns_label);
}

}  // namespace

Json retire_helm_releases(kube::Client& client, plan::DesiredState& want, plan::ClusterState& cluster) {
  Json values;
  std::set<std::string> releases = std::exchange(want.settings.helm_releases, {});
  std::set<ObjectId> taken;
  std::set<ObjectId> left;
  // Whether a hook runs is not settled yet.
  for (const plan::Desired& each : want.objects)
    (each.policy.is_written() && !each.policy.hook ? taken : left).insert(each.manifest.id());
  for (const auto& [id, previous_owner] : cluster.previous_owners) {
    const Object* live = cluster.find(id);
    if (live != nullptr && !left.contains(id)) releases.insert(helm_release_of(*live));
  }
  // A run that meant to delete these did not get to them. Whether they may go is decided afresh.
  for (const auto& [id, live] : cluster.live) {
    if (is_helm_record(live) && !marks_of(live).present() && cluster.inventory.erase(id) > 0) {
      releases.insert(id.ns + "/" + live.label("name"));
    }
  }
  for (const std::string& release : releases) {
    const std::vector<std::string> parts = split(release, '/');
    if (!can_be_release(parts)) continue;
    const plan::Answer records =
        observe::until_answered(client, cluster, [&] { return chart::helm_records(cluster, {parts[0], parts[1]}); });
    if (!records.error && records.objects.empty()) continue;
    if (const Json own = records.objects.empty() ? Json() : at(release_in(latest_of(records.objects)), "config");
        !own.empty())
      values[release] = own;
    const std::string reason = records.error ? "cannot list its records: " + records.error.message
                                             : still_in_use(client, release, records.objects, taken, cluster);
    if (!reason.empty()) {
      want.settings.helm_releases.insert(release);
      want.findings.warn(
          plan::Code::previous_owner,
          {.message = fmt::format("the Helm release {} stays: {}", release, reason),
           .hint = "Until all of it is taken over or deleted, helm uninstall would delete this app's objects too."});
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
