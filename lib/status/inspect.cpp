#include "status/inspect.hpp"

#include "base/containers.hpp"
#include "kinds/builtin.hpp"
#include "kinds/workloads.hpp"
#include "kube/requests.hpp"
#include "migrate/kapp_takeover.hpp"
#include "migrate/previous_owner.hpp"
#include "observe/lookups.hpp"

namespace davit::status {
namespace {

void add_detail(Inspected& row, const std::string& note) { row.detail += (row.detail.empty() ? "" : "; ") + note; }

Inspected describe(const Object& live) {
  if (live.terminating()) return {live.id(), "deleting", health::deletion_blocker(live), live};
  const health::Readiness readiness = health::readiness(live);
  Inspected row{live.id(), readiness.state == health::Readiness::State::pending ? "pending" : "failed",
                readiness.detail, live};
  if (readiness.ready()) row.state = "ready";
  if (live.is(kinds::pod) && !kinds::pod_trouble(live).empty()) row.detail = kinds::pod_trouble(live);
  return row;
}

Inspected describe_listed(const ObjectId& id, const plan::ClusterState& cluster) {
  if (const Object* live = cluster.find(id)) {
    Inspected row = describe(*live);
    if (marks_of(*live).adopted || cluster.inventory.at(id).adopted) add_detail(row, "adopted");
    if (cluster.previous_owners.contains(id)) {
      add_detail(row, "written by " + cluster.previous_owners.at(id).from);
    } else if (live->label(app_label) != cluster.app_id) {
      add_detail(row, "not marked as this app's");
    }
    return row;
  }
  if (const auto unreadable = cluster.unreadable.find(id); unreadable != cluster.unreadable.end()) {
    return {id, "unknown", unreadable->second.is(Reason::denied) ? "you may not read it" : unreadable->second.message};
  }
  if (!cluster.sought.contains(id) && cluster.discovery.unavailable().contains(id.group)) {
    return {id, "unknown", "its API server does not answer"};
  }
  return cluster.inventory.at(id).finished.empty() ? Inspected{id, "missing"}
                                                   : Inspected{id, "finished", "it is not meant to stay"};
}

using Children = std::multimap<std::string, Object>;  // By the UID of an owner.

Children workloads_beside(kube::Client& client, const plan::ClusterState& cluster, Diagnostics& warnings) {
  std::map<std::string, bool> namespaces;  // Whether an operator may have made workloads there.
  for (const auto& [id, live] : cluster.live) {
    if (!id.ns.empty() && (kinds::is_workload(id) || kinds::is_custom(id))) namespaces[id.ns] |= kinds::is_custom(id);
  }
  Children children;
  kube::Batch batch(client);
  for (const auto& [ns, has_operator] : namespaces) {
    std::vector<KindName> made{kinds::pod, kinds::replica_set, kinds::job};
    if (has_operator) {
      made.insert(made.end(), {kinds::deployment, kinds::stateful_set, kinds::daemon_set, kinds::cron_job});
    }
    for (const KindName kind : made) {
      kube::list(
          client, {kinds::resource_of(kind), ns, kube::Detail::whole}, batch.expect([&](const kube::Listing& listing) {
            if (listing.error) {
              warnings.push_back({.message = "cannot see all that the app's objects made: " + listing.error.message});
            }
            for (const Object& object : listing.objects) {
              const std::vector<Json>& owners = list_at(object.body(), "metadata.ownerReferences");
              if (!owners.empty() && !cluster.inventory.contains(object.id())) {
                children.emplace(text_at(owners.front(), "uid"), object);
              }
            }
          }));
    }
  }
  batch.wait();
  return children;
}

void add_with_descendants(std::vector<Inspected>& rows, const Inspected& row, Children& children) {
  rows.push_back(row);
  for (auto child = row.live ? children.find(row.live->uid()) : children.end(); child != children.end() && row.live;
       child = children.find(row.live->uid())) {
    Inspected below = describe(children.extract(child).mapped());
    below.depth = row.depth + 1;
    const bool is_retired = below.id.is(kinds::replica_set) && below.live &&
                            int_at(below.live->body(), "spec.replicas") == 0 && !children.contains(below.live->uid());
    if (!is_retired) add_with_descendants(rows, below, children);
  }
}

}  // namespace

plan::ClusterState read_app(kube::Client& client, const observe::AppState& app_state, const AppName& app, bool whole,
                            Diagnostics& warnings) {
  observe::require_app(client, app_state, app);
  plan::ClusterState cluster = observe::cluster_state_of(app_state, app);
  plan::DesiredState want{.options = {.app = app}, .settings = observe::settings_of(app_state)};
  if (app_state.kapp) migrate::add_kapp_objects(client, *app_state.kapp, want, cluster);
  std::erase_if(cluster.inventory, [&](const auto& entry) { return cluster.is_other_tools_record(entry.first); });
  std::vector<plan::Lookup> lookups = plan::objects_to_read({}, cluster);
  for (plan::Lookup& lookup : lookups) lookup.whole = lookup.whole || whole;
  observe::look_up(client, lookups, cluster);
  // Some of them arrived before the Secrets did.
  for (auto& [id, live] : cluster.live) {
    if (whole) live.edit([&](Json& body) { client.secrets().mask_messages(body); });
  }
  migrate::note_previous_owners(want, cluster);
  append(warnings, want.findings.of(plan::Severity::warning));
  return cluster;
}

std::vector<Inspected> inspect(kube::Client& client, const AppName& app, const InspectOptions& options,
                               Diagnostics& warnings) {
  const plan::ClusterState cluster =
      read_app(client, observe::load_app_state(client, app), app, options.whole, warnings);
  std::vector<Inspected> own;
  own.reserve(cluster.inventory.size());
  for (const auto& [id, entry] : cluster.inventory) own.push_back(describe_listed(id, cluster));
  std::ranges::sort(own, {}, [](const Inspected& row) { return std::tie(row.id.ns, row.id.kind, row.id.name); });
  if (!options.descendants) return own;
  Children children = workloads_beside(client, cluster, warnings);
  std::vector<Inspected> rows;
  for (const Inspected& row : own) add_with_descendants(rows, row, children);
  return rows;
}

}  // namespace davit::status
