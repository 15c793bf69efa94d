#include "observe/reads.hpp"

#include "base/containers.hpp"
#include "kinds/builtin.hpp"
#include "kube/discovery.hpp"
#include "kube/multi_namespace_list.hpp"
#include "observe/contents.hpp"
#include "observe/lookups.hpp"
#include "observe/permissions.hpp"

namespace davit::observe {
namespace {

void list_related(kube::Batch& batch, const std::vector<plan::ListRequest>& requests, plan::ClusterState& cluster) {
  std::map<std::pair<GroupKind, bool>, kube::MultiNamespaceList> merged;
  for (const auto& [resource, namespaces, everywhere] : requests) {
    kube::MultiNamespaceList& list = merged[{{resource.group, resource.kind}, everywhere}];
    list.collection = {resource, "", kube::Detail::whole};
    list.namespaces.insert(namespaces.begin(), namespaces.end());
    list.everywhere = everywhere;
  }
  for (const auto& [key, list] : merged) {
    kube::list_across(batch.client(), list, batch.expect([kind = key.first, &cluster](kube::MultiListing listing) {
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
                  batch.expect([&cluster](ContentsByContainer contents) { cluster.contents = std::move(contents); }));
  }
  if (reads.administrator) ask_if_administrator(batch, cluster);
  for (const plan::Candidate* candidate : reads.dry_runs) dry_run(batch, *candidate, cluster);
  batch.wait();
}

}  // namespace davit::observe
