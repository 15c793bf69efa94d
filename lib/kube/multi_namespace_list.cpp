#include "kube/multi_namespace_list.hpp"

#include <functional>
#include <memory>

#include "kinds/normalize.hpp"

namespace davit::kube {
namespace {

// Counting takes a round trip of its own, which fewer requests than this do not make up for.
constexpr std::size_t many_namespaces = 10;
// A request costs the server and davit about as much as twice this many objects in a list.
constexpr std::size_t other_objects_per_namespace = 10;

void list_each(Client& client, const MultiNamespaceList& spread, Detail detail,
               const std::function<void(Listings)>& done) {
  const auto listings = std::make_shared<Listings>();
  for (const std::string& ns : spread.namespaces) {
    list(client, {spread.resource, ns, detail},
         [listings, ns, done, expected = spread.namespaces.size()](Listing listing) {
           listings->emplace(ns, std::move(listing));
           if (listings->size() == expected) done(std::move(*listings));
         });
  }
}

}  // namespace

void weigh_spread(Client& client, const MultiNamespaceList& spread, std::function<void(bool)> done) {
  // Even the metadata of a Secret can hold its values, in kubectl's annotation, and other namespaces' are not davit's.
  if (spread.namespaces.size() < many_namespaces ||
      kinds::holds_secrets({spread.resource.group, spread.resource.kind})) {
    done(false);
    return;
  }
  const std::size_t most = spread.objects + (other_objects_per_namespace * spread.namespaces.size());
  list(
      client, {spread.resource},
      [most, done = std::move(done)](const Listing& first) {
        done(!first.error && (!first.truncated || (first.remaining && *first.remaining < most)));
      },
      1);
}

void list_at_once(Client& client, const MultiNamespaceList& spread, Detail detail,
                  std::function<void(std::optional<Listings>)> done) {
  weigh_spread(client, spread, [&client, spread, detail, done = std::move(done)](bool worth_it) {
    if (!worth_it) {
      done(std::nullopt);
      return;
    }
    list(client, {spread.resource, "", detail}, [namespaces = spread.namespaces, done](Listing all) {
      Listings listings;
      for (const std::string& ns : namespaces) listings[ns];
      for (Object& object : all.objects) {
        const auto found = listings.find(object.id().ns);
        if (found != listings.end()) found->second.objects.push_back(std::move(object));
      }
      done(all.error ? std::nullopt : std::optional(std::move(listings)));
    });
  });
}

void list_spread(Client& client, const MultiNamespaceList& spread, Detail detail, std::function<void(Listings)> done) {
  if (spread.namespaces.empty()) {
    done({});
    return;
  }
  list_at_once(client, spread, detail, [&client, spread, detail, done = std::move(done)](std::optional<Listings> all) {
    all ? done(std::move(*all)) : list_each(client, spread, detail, done);
  });
}

}  // namespace davit::kube
