#include "observe/reads.hpp"

#include "base/containers.hpp"
#include "kinds/builtin.hpp"
#include "kube/discovery.hpp"
#include "kube/multi_namespace_list.hpp"
#include "observe/app_state.hpp"
#include "observe/contents.hpp"
#include "observe/dry_run.hpp"
#include "observe/lookups.hpp"
#include "observe/permissions.hpp"
#include "plan/foreign_objects.hpp"
#include "plan/rest_of_stack.hpp"

namespace davit::observe {
namespace {

void list_related(kube::Batch& batch, const std::vector<plan::ListRequest>& requests, plan::ClusterState& cluster) {
  std::map<std::pair<GroupKind, bool>, kube::MultiNamespaceList> merged;
  for (const auto& [resource, namespaces, everywhere] : requests) {
    kube::MultiNamespaceList& list = merged[{{resource.group, resource.kind}, everywhere}];
    list.collection = {resource, "", kube::Detail::whole};
    list.namespaces.insert(namespaces.begin(), namespaces.end());
    list.everywhere = everywhere;
    for (const std::string& ns : everywhere ? std::set<std::string>{""} : namespaces)
      cluster.listed.insert({resource.group, resource.kind, ns});
  }
  for (const auto& [key, list] : merged) {
    kube::list_across(batch.client(), list, batch.expect([kind = key.first, &cluster](kube::MultiListing listing) {
      const std::set<ObjectId> known = ids_of(cluster.related_objects);
      std::erase_if(listing.objects, [&](const Object& each) { return known.contains(each.id()); });
      append(cluster.related_objects, std::move(listing.objects));
      for (const auto& [ns, error] : listing.unlisted) {
        kube::throw_if_fatal(error);
        cluster.unlisted.push_back({kind.group, kind.kind, ns});
      }
    }));
  }
}

void look_for_status(kube::Batch& batch, const plan::ListRequest& request, plan::ClusterState& cluster) {
  constexpr std::size_t sample = 10;
  const auto take = [&batch, request, &cluster](const kube::Listing& listing) {
    if (listing.error && request.everywhere && request.resource.namespaced)
      look_for_status(batch, {request.resource, request.namespaces, false}, cluster);
    if (!std::ranges::all_of(listing.objects, health::lacks_status))
      cluster.reported_kinds.insert({request.resource.group, request.resource.kind});
  };
  kube::list(batch.client(),
             {request.resource, request.everywhere ? "" : *request.namespaces.begin(), kube::Detail::whole},
             batch.expect(take), sample);
}

void answer(kube::Batch& batch, const plan::Query& query, plan::ClusterState& cluster) {
  const ApiResource* wanted = cluster.discovery.find(query.kind, query.version);
  const ApiResource& resource = wanted != nullptr ? *wanted : *cluster.discovery.preferred(query.kind);
  const kube::Detail detail = query.whole ? kube::Detail::whole : kube::Detail::metadata;
  // A kind whose conversion webhook is down keeps asking to be tried again.
  const int attempts = kinds::is_custom({query.kind.group}) ? 3 : kube::Request{}.attempts;
  const auto take = [query, &cluster](kube::Listing listing) {
    kube::throw_if_fatal(listing.error);
    std::ranges::sort(listing.objects, {}, &Object::id);
    cluster.answers[query] = {std::move(listing.objects), listing.error.absent() ? ApiError{} : listing.error};
  };
  if (query.name.empty()) {
    kube::list(batch.client(), {resource, query.ns, detail, query.labels, "", query.fields, attempts},
               batch.expect(take), query.limit);
    return;
  }
  kube::Request request = kube::get(resource, {resource.group, resource.kind, query.ns, query.name}, detail);
  request.attempts = attempts;
  request.passes_on_warnings = false;
  batch.send(std::move(request), [take, resource, detail](kube::Reply reply) {
    take(reply.error ? kube::Listing{.error = reply.error}
                     : kube::Listing{{kube::object_from(std::move(reply.body), resource, detail)}});
  });
}

plan::OtherApp other_app(kube::Client& client, const std::string& name) {
  try {
    const state::Record record = read_record(client, app_named(name).value_or(AppName{})).value_or(state::Record{});
    return {record.id, record.inventory, record.settings.members};
  } catch (const Error& error) {
    return {.error = error.what()};
  }
}

void send(kube::Batch& batch, const plan::Reads& reads, plan::ClusterState& cluster) {
  look_up(batch, reads.lookups, cluster);
  for (const plan::Query& each : reads.queries) answer(batch, each, cluster);
  list_related(batch, reads.lists, cluster);
  for (const plan::ListRequest& each : reads.samples) look_for_status(batch, each, cluster);
  if (reads.caller) kube::identify_caller(batch, cluster.caller);
  if (!reads.contents.empty()) {
    list_contents(batch.client(), reads.contents, cluster.discovery,
                  batch.expect([&cluster](ContentsByContainer contents) { cluster.contents.merge(contents); }));
  }
  for (const auto& [key, trial] : reads.trials) try_write(batch, trial, cluster.trials[key]);
  if (reads.administrator) ask_if_administrator(batch, cluster);
  for (const plan::Candidate* each : reads.dry_runs) {
    const bool lacks_namespace = reads.new_namespaces.contains(each->id().ns) && !each->live;
    (lacks_namespace ? dry_run_in_other_namespace : dry_run)(batch, *each, cluster.dry_runs[each->id()]);
  }
}

}  // namespace

bool read(kube::Client& client, plan::ClusterState& cluster) {
  const plan::Reads reads = std::exchange(cluster.wanted, {});
  if (reads.empty()) return false;
  kube::Batch batch(client);
  send(batch, reads, cluster);
  batch.wait();
  plan::forget_departures(cluster);
  find_field_errors(client, reads.dry_runs, cluster);
  for (const std::string& app : reads.records) cluster.other_apps[app] = other_app(client, app);
  if (reads.missing_rights != nullptr) read_missing_rights(client, *reads.missing_rights, cluster);
  cluster.wanted = {.dry_runs = reads.later_dry_runs, .new_namespaces = reads.new_namespaces};
  return true;
}

void gather(kube::Batch& batch, plan::ClusterState& cluster, std::function<void()> decide, std::function<void()> done) {
  decide();
  if (cluster.wanted.empty()) return done();
  send(batch, std::exchange(cluster.wanted, {}), cluster);
  batch.then(
      [&batch, &cluster, decide = std::move(decide), done = std::move(done)] { gather(batch, cluster, decide, done); });
}

}  // namespace davit::observe
