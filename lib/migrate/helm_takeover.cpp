#include "migrate/helm_takeover.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kube/requests.hpp"
#include "manifest/objects.hpp"
#include "object/marks.hpp"
#include "object/other_tools.hpp"
#include "observe/reads.hpp"

namespace davit::migrate {
namespace {

// Helm keeps them in Secrets, or else in ConfigMaps.
kube::Listing helm_records(kube::Client& client, const std::string& ns, const std::string& name) {
  kube::Listing listing;
  for (const KindName kind : {kinds::secret, kinds::config_map}) {
    listing = kube::list_now(client, {kinds::resource_of(kind), ns, kube::Detail::whole, "owner=helm,name=" + name});
    std::erase_if(listing.objects, std::not_fn(is_helm_record));
    if (listing.error || !listing.objects.empty()) break;
  }
  return listing;
}

// Null if the record cannot be read.
Json release_in(const Object& record) {
  std::string text = text_at(record.body(), "data.release");
  if (record.is(kinds::secret)) text = base64_decode(text).value_or("");
  const std::string packed = base64_decode(text).value_or("");
  return parse_json(gunzip(packed, manifest::max_input_bytes).value_or(packed)).value_or(Json());
}

const Object& latest_of(const Objects& records) {
  return *std::ranges::max_element(records, {},
                                   [](const Object& each) { return parse_integer(each.label("version")); });
}

// Nothing if the record cannot be read.
std::optional<Objects> objects_in_record(const Object& record) {
  const Json release = release_in(record);
  if (!release.is_object()) return std::nullopt;
  manifest::Loaded loaded = manifest::objects_in({{record.id().name, text_at(release, "manifest")}});
  return loaded.problems.empty() ? std::optional(std::move(loaded.objects)) : std::nullopt;
}

// Why the release has to stay; empty if it need not.
std::string still_in_use(kube::Client& client, const std::string& release, const Objects& records,
                         const std::set<ObjectId>& taken, plan::ClusterState& cluster) {
  const Object& last = latest_of(records);

  std::vector<plan::Lookup> rest;
  for (const Object& record : records) {
    if (&record != &last && record.label("status") != "deployed") continue;
    const auto objects = objects_in_record(record);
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

}  // namespace

HelmRelease find_helm_release(kube::Client& client, const std::string& ns, const std::string& name) {
  const kube::Listing records = helm_records(client, ns, name);
  if (records.objects.empty() || latest_of(records.objects).label("status") == "uninstalled")
    return {.error = records.error};
  return {true, at(release_in(latest_of(records.objects)), "config")};
}

namespace {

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
    const kube::Listing records = helm_records(client, parts[0], parts[1]);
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
