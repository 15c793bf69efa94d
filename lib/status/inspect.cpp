#include "status/inspect.hpp"

#include "health/failing_pods.hpp"
#include "kinds/builtin.hpp"
#include "kinds/workloads.hpp"
#include "kube/multi_namespace_list.hpp"
#include "migrate/kapp_takeover.hpp"
#include "migrate/previous_owner.hpp"
#include "object/marks.hpp"
#include "observe/reads.hpp"
#include "plan/required_reads.hpp"

namespace davit::status {
namespace {

void add_detail(Inspected& row, const std::string& note) { row.detail += (row.detail.empty() ? "" : "; ") + note; }

bool waits_for_pods(const Inspected& row) {
  return row.live && kinds::is_workload(row.id) && !row.id.is(kinds::pod) && is_among(row.state, {"pending", "failed"});
}

void read_pod_troubles(kube::Client& client, std::vector<Inspected>& rows) {
  kube::MultiNamespaceList list{{kinds::resource_of(kinds::pod), "", kube::Detail::whole}};
  for (const Inspected& row : rows) {
    if (waits_for_pods(row)) list.namespaces.insert(row.id.ns);
  }
  kube::Batch batch(client);
  kube::list_across(client, list, batch.expect([&](const kube::MultiListing& pods) {
    add_pod_troubles(rows, pods.objects);
    for (Inspected& row : rows) {
      if (!waits_for_pods(row) || !pods.unlisted.contains(row.id.ns)) continue;
      const ApiError& error = pods.unlisted.at(row.id.ns);
      add_detail(
          row, error.is(Reason::denied) ? std::string(health::pods_unseen) : "cannot list its pods: " + error.message);
    }
  }));
  batch.wait();
}

Inspected describe_listed(const ObjectId& id, const plan::ClusterState& cluster, const RuleOf& rule_of) {
  if (const Object* live = cluster.find(id)) {
    Inspected row = describe(*live, rule_of(*live));
    if (marks_of(*live).adopted || cluster.inventory.at(id).adopted) add_detail(row, "adopted");
    if (cluster.previous_owners.contains(id)) {
      add_detail(row, "written by " + cluster.previous_owners.at(id).from);
    } else if (live->label(app_label) != cluster.app_id) {
      add_detail(row, "not marked as this app's");
    }
    return row;
  }
  if (const ApiError* error = find_in(cluster.unreadable, id)) {
    return {id, "unknown", error->is(Reason::denied) ? "you may not read it" : error->message};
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

// A controller copies the values of a workload, but not what says that they are secret.
std::vector<Inspected> with_secrets_hidden(std::vector<Inspected> rows, bool marks_copies) {
  kinds::SecretMask mask;
  for (const Inspected& row : rows) {
    if (row.live && row.depth == 0 && kinds::has_secret_fields(*row.live)) mask.learn(*row.live);
  }
  for (Inspected& row : rows) {
    row.detail = mask.masked(row.detail);
    if (marks_copies && row.live && row.depth > 0)
      row.live->edit([&](Json& body) { kinds::mark_secret_fields(body, mask.fields_with_secrets(body)); });
  }
  return rows;
}

void add_with_descendants(std::vector<Inspected>& rows, const Inspected& row, Children& children) {
  rows.push_back(row);
  for (auto child = row.live ? children.find(row.live->uid()) : children.end(); child != children.end() && row.live;
       child = children.find(row.live->uid())) {
    Inspected below = describe(children.extract(child).mapped(), {});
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
  cluster.ask(lookups);
  observe::read(client, cluster);
  // Some of them arrived before the Secrets did.
  for (auto& [id, live] : cluster.live) {
    if (whole) live.edit([&](Json& body) { client.secrets().mask_messages(body); });
  }
  migrate::note_previous_owners(want, cluster);
  append(warnings, want.findings.of(plan::Severity::warning));
  return cluster;
}

void read_for_rules(kube::Client& client, const RuleOf& rule_of, plan::ClusterState& cluster) {
  std::vector<plan::Lookup> lookups;
  for (const auto& [id, live] : cluster.live) {
    const bool may_be_token = id.is(kinds::secret) && live.annotations().contains("kubernetes.io/service-account.name");
    if (live.is_partial() && (may_be_token || !is_by_kind(rule_of(live))))
      lookups.push_back({id, *cluster.discovery.preferred(id.group_kind()), true});
  }
  cluster.ask(lookups);
  observe::read(client, cluster);
}

Inspected describe(const Object& live, const health::Rule& rule) {
  if (live.terminating())
    return {live.id(), "deleting", health::deletion_blocker(live), live, 0, "its deletionTimestamp"};
  const health::Readiness readiness = readiness_by(rule, live);
  const char* unready = readiness.state == health::Readiness::State::pending ? "pending" : "failed";
  Inspected row{live.id(), readiness.ready() ? "ready" : unready, readiness.detail, live, 0, readiness.rule};
  if (live.is(kinds::pod) && !kinds::pod_trouble(live).empty()) row.detail = kinds::pod_trouble(live);
  return row;
}

void add_pod_troubles(std::vector<Inspected>& rows, const Objects& pods) {
  for (Inspected& row : rows) {
    const std::string trouble = row.live && waits_for_pods(row) ? health::trouble_among(*row.live, pods) : "";
    if (!trouble.empty()) add_detail(row, std::exchange(row.detail, trouble));
  }
}

std::vector<Inspected> inspect(kube::Client& client, const observe::AppState& app_state, const AppName& app,
                               const RuleOf& rule_of, const InspectOptions& options, Diagnostics& warnings) {
  plan::ClusterState cluster = read_app(client, app_state, app, options.whole, warnings);
  read_for_rules(client, rule_of, cluster);
  auto own =
      mapped(cluster.inventory, [&](const auto& entry) { return describe_listed(entry.first, cluster, rule_of); });
  read_pod_troubles(client, own);
  std::ranges::sort(own, {}, [](const Inspected& row) { return std::tie(row.id.ns, row.id.kind, row.id.name); });
  if (!options.descendants) return with_secrets_hidden(std::move(own), false);
  Children children = workloads_beside(client, cluster, warnings);
  std::vector<Inspected> rows;
  for (const Inspected& row : own) add_with_descendants(rows, row, children);
  return with_secrets_hidden(std::move(rows), options.whole);
}

}  // namespace davit::status
