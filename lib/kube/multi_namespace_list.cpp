#include "kube/multi_namespace_list.hpp"

#include "base/containers.hpp"
#include "kinds/normalize.hpp"

namespace davit::kube {
namespace {

// Counting takes a round trip of its own, which fewer requests than this do not make up for.
constexpr std::size_t many_namespaces = 10;
// A request costs the server and davit about as much as twice this many objects in a list.
constexpr std::size_t other_objects_per_namespace = 10;

using OnListing = std::function<void(MultiListing)>;

void list_each(Client& client, const MultiNamespaceList& request, const ApiError& cluster_wide, const OnListing& done) {
  const auto all =
      std::make_shared<std::pair<MultiListing, std::size_t>>(MultiListing{{}, cluster_wide}, request.namespaces.size());
  if (request.namespaces.empty()) done({});
  Collection collection = request.collection;
  for (const std::string& ns : request.namespaces) {
    collection.ns = ns;
    list(client, collection, [all, ns, done](Listing listing) {
      auto& [found, pending] = *all;
      append(found.objects, std::move(listing.objects));
      if (listing.error && !listing.error.absent()) found.unlisted[ns] = listing.error;
      if (--pending == 0) done(std::move(found));
    });
  }
}

void list_at_once(Client& client, const MultiNamespaceList& request, const OnListing& done) {
  list(client, request.collection, [&client, request, done](Listing all) {
    if (!request.everywhere) {
      std::erase_if(all.objects, [&](const Object& each) { return !request.namespaces.contains(each.id().ns); });
    }
    if (!all.error || all.error.absent()) {
      done({std::move(all.objects)});
    } else if (request.collection.resource.namespaced && !request.namespaces.empty()) {
      list_each(client, request, all.error, done);
    } else {
      done({{}, all.error, {{"", all.error}}});
    }
  });
}

}  // namespace

void list_across(Client& client, const MultiNamespaceList& request, const OnListing& done) {
  const auto go = [&client, request, done](bool at_once) {
    at_once ? list_at_once(client, request, done) : list_each(client, request, {}, done);
  };
  request.everywhere ? go(true) : is_cheaper_at_once(client, request, go);
}

void is_cheaper_at_once(Client& client, const MultiNamespaceList& request, const std::function<void(bool)>& done) {
  const ApiResource& resource = request.collection.resource;
  // Even the metadata of a Secret can hold its values, in kubectl's annotation, and other namespaces' are not davit's.
  if (request.namespaces.size() < many_namespaces || kinds::holds_secrets({resource.group, resource.kind})) {
    done(false);
    return;
  }
  const std::size_t most = request.objects + (other_objects_per_namespace * request.namespaces.size());
  const auto weigh = [most, done](const Listing& first) {
    done(!first.error && (!first.truncated || (first.remaining && *first.remaining < most)));
  };
  list(client, {resource}, weigh, 1);
}

}  // namespace davit::kube
