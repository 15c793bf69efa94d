#include "observe/lookups.hpp"

#include <fmt/core.h>

#include "kube/multi_namespace_list.hpp"

namespace davit::observe {
namespace {

using kube::Detail;

// The objects of one resource in one namespace that are being looked for.
class Search : public std::enable_shared_from_this<Search> {
 public:
  Search(kube::Batch& batch, plan::ClusterState& cluster, kube::Collection collection)
      : batch_(batch), cluster_(cluster), collection_(std::move(collection)) {}

  void add(const ObjectId& id) { open_.insert(id); }

  // The app's label finds what it has deployed, however crowded the namespace is. A page in proportion to the app
  // usually holds the whole collection, and then shows what is absent too. The rest are fetched by name.
  void start() {
    constexpr std::size_t fewest_to_list = 3;
    const auto is_deployed = [&](const ObjectId& id) {
      const auto entry = cluster_.inventory.find(id);
      return entry != cluster_.inventory.end() && !entry->second.uid.empty() && entry->second.finished.empty();
    };
    const bool by_label =
        !tried_label_ && !cluster_.inventory.empty() && (tried_page_ || std::ranges::all_of(open_, is_deployed));
    if (open_.size() < fewest_to_list || (!by_label && tried_page_)) {
      get_each();
      return;
    }
    (by_label ? tried_label_ : tried_page_) = true;
    collection_.label_selector = by_label ? fmt::format("{}={}", app_label, cluster_.app_id) : "";
    kube::list(batch_.client(), collection_,
               batch_.expect([self = shared_from_this()](const kube::Listing& listing) { self->take(listing); }),
               by_label && is_crowded_ ? 0 : (2 * open_.size()) + 50);
  }

  void take(const kube::Listing& listing) {
    kube::throw_if_fatal(listing.error);
    for (const Object& object : listing.objects)
      if (open_.erase(object.id()) > 0) found(object);
    is_crowded_ = is_crowded_ || listing.truncated;
    // Controllers copy labels, so even that list may need more pages.
    if (listing.truncated) tried_label_ = tried_label_ && collection_.label_selector.empty();
    if (listing.error) {
      get_each();
    } else if (listing.truncated || !collection_.label_selector.empty()) {
      start();
    } else {
      for (const ObjectId& id : open_) cluster_.live.erase(id);
    }
  }

 private:
  void get_each() {
    for (const ObjectId& id : open_) {
      batch_.send(kube::get(collection_.resource, id, collection_.detail), [self = shared_from_this(),
                                                                            id](kube::Reply reply) {
        kube::throw_if_fatal(reply.error);
        if (!reply.error) {
          self->found(kube::object_from(std::move(reply.body), self->collection_.resource, self->collection_.detail));
        } else if (reply.error.absent()) {
          self->cluster_.live.erase(id);
        } else {
          self->cluster_.unreadable[id] = reply.error;
        }
      });
    }
  }

  void found(const Object& object) {
    batch_.client().secrets().learn(object);
    cluster_.live.insert_or_assign(object.id(), object);
  }

  kube::Batch& batch_;
  plan::ClusterState& cluster_;
  kube::Collection collection_;
  std::set<ObjectId> open_;
  bool tried_label_ = false;
  bool tried_page_ = false;
  bool is_crowded_ = false;
};

// The searches for one resource, by namespace.
struct Searches {
  kube::MultiNamespaceList wide;
  std::map<std::string, std::shared_ptr<Search>> by_namespace;

  void start(kube::Batch& batch) const {
    kube::is_cheaper_at_once(batch.client(), wide, batch.expect([&batch, all = *this](bool at_once) {
      if (at_once) {
        kube::list(batch.client(), all.wide.collection,
                   batch.expect([all](const kube::Listing& listing) { all.take(listing); }));
      } else {
        for (const auto& [ns, search] : all.by_namespace) search->start();
      }
    }));
  }

  void take(const kube::Listing& listing) const {
    std::map<std::string, kube::Listing> parts;
    for (const Object& object : listing.objects) parts[object.id().ns].objects.push_back(object);
    for (const auto& [ns, search] : by_namespace) listing.error ? search->start() : search->take(parts[ns]);
  }
};

}  // namespace

void look_up(kube::Batch& batch, const std::vector<plan::Lookup>& lookups, plan::ClusterState& cluster) {
  std::map<std::tuple<std::string, std::string, bool>, Searches> by_resource;
  for (const plan::Lookup& lookup : lookups) {
    const Detail detail = lookup.whole ? Detail::whole : Detail::metadata;
    cluster.sought.insert(lookup.id);
    if (lookup.alone) {
      const auto search = std::make_shared<Search>(batch, cluster, kube::Collection{lookup.resource, "", detail});
      search->add(lookup.id);
      search->start();
      continue;
    }
    Searches& searches = by_resource[{lookup.resource.api_version(), lookup.resource.kind, lookup.whole}];
    std::shared_ptr<Search>& search = searches.by_namespace[lookup.id.ns];
    if (!search) {
      search = std::make_shared<Search>(batch, cluster, kube::Collection{lookup.resource, lookup.id.ns, detail});
      searches.wide.collection = {lookup.resource, "", detail};
      searches.wide.namespaces.insert(lookup.id.ns);
    }
    search->add(lookup.id);
    ++searches.wide.objects;
  }
  for (const auto& [key, searches] : by_resource) searches.start(batch);
}

}  // namespace davit::observe
