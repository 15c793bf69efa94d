#include "kube/multi_namespace_list.hpp"

#include "kinds/normalize.hpp"

namespace davit::kube {
namespace {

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

// Of a kind in the whole cluster, against what is wanted of it.
enum class Extent : std::uint8_t { none, small, large_or_unknown };

void weigh(Client& client, const MultiNamespaceList& request, const std::function<void(Extent)>& done) {
  const ApiResource& resource = request.collection.resource;
  // Even the metadata of a Secret can hold its values, in kubectl's annotation, and other namespaces' are not davit's.
  if (request.namespaces.size() < request.many_namespaces || kinds::holds_secrets({resource.group, resource.kind})) {
    done(Extent::large_or_unknown);
    return;
  }
  const std::size_t most = request.objects + (other_objects_per_namespace * request.namespaces.size());
  const auto judge = [most, done](const Listing& first) {
    if (first.error || (first.truncated && first.remaining.value_or(most) >= most)) {
      done(Extent::large_or_unknown);
    } else {
      done(first.objects.empty() && !first.truncated ? Extent::none : Extent::small);
    }
  };
  list(client, {resource}, judge, 1);
}

}  // namespace

void list_across(Client& client, const MultiNamespaceList& request, const OnListing& done) {
  if (request.everywhere) {
    list_at_once(client, request, done);
    return;
  }
  weigh(client, request, [&client, request, done](Extent extent) {
    if (extent == Extent::none) {
      done({});
    } else {
      extent == Extent::small ? list_at_once(client, request, done) : list_each(client, request, {}, done);
    }
  });
}

void is_cheaper_at_once(Client& client, const MultiNamespaceList& request, const std::function<void(bool)>& done) {
  weigh(client, request, [done](Extent extent) { done(extent != Extent::large_or_unknown); });
}

}  // namespace davit::kube
