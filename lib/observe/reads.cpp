#include "observe/reads.hpp"

#include "base/containers.hpp"
#include "kinds/builtin.hpp"
#include "kube/discovery.hpp"
#include "kube/multi_namespace_list.hpp"
#include "observe/contents.hpp"
#include "observe/dry_run.hpp"
#include "observe/lookups.hpp"
#include "observe/permissions.hpp"
#include "plan/foreign_objects.hpp"
#include "plan/siblings.hpp"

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

void find_namesakes(kube::Batch& batch, const AppName& app, plan::ClusterState& cluster) {
  const kube::Collection records{.resource = kinds::resource_of(kinds::config_map),
                                 .label_selector = std::string(plan::record_label),
                                 .only_name = plan::record_id(app).name};
  kube::list(batch.client(), records, batch.expect([app, &cluster](const kube::Listing& listing) {
    for (const Object& each : listing.objects) {
      if (each.id().ns != app.ns) cluster.namespaces_of_namesakes.push_back(each.id().ns);
    }
  }));
}

}  // namespace

void run_reads(kube::Client& client, const plan::RequiredReads& reads, plan::ClusterState& cluster) {
  kube::Batch batch(client);
  look_up(batch, reads.lookups, cluster);
  list_related(batch, reads.lists, cluster);
  for (const plan::ListRequest& each : reads.samples) look_for_status(batch, each, cluster);
  if (reads.caller) kube::identify_caller(batch, cluster.caller);
  if (reads.storage_classes) {
    kube::list(client, {kinds::resource_of(kinds::storage_class), "", kube::Detail::whole},
               batch.expect([&cluster](kube::Listing listing) {
                 if (!listing.error) cluster.storage_classes = std::move(listing.objects);
               }));
  }
  if (!reads.contents.empty()) {
    list_contents(client, reads.contents, cluster.discovery,
                  batch.expect([&cluster](ContentsByContainer contents) { cluster.contents.merge(contents); }));
  }
  if (reads.namesakes) find_namesakes(batch, *reads.namesakes, cluster);
  if (reads.administrator) ask_if_administrator(batch, cluster);
  for (const plan::Candidate* each : reads.dry_runs) {
    const auto send =
        reads.new_namespaces.contains(each->id().ns) && !each->live ? dry_run_in_other_namespace : dry_run;
    send(batch, *each, cluster.dry_runs[each->id()]);
  }
  batch.wait();
  plan::forget_departures(cluster);
  find_field_errors(client, reads.dry_runs, cluster);
}

}  // namespace davit::observe
