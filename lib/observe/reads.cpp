#include "observe/reads.hpp"

#include <fmt/core.h>

#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "kube/api_errors.hpp"
#include "kube/discovery.hpp"
#include "kube/multi_namespace_list.hpp"
#include "kube/requests.hpp"
#include "object/other_tools.hpp"
#include "observe/contents.hpp"
#include "observe/permissions.hpp"
#include "plan/classify.hpp"

namespace davit::observe {
namespace {

using kube::Detail;

void throw_if_fatal(const ApiError& error) {
  if (kube::is_fatal(error)) throw kube::error_from(error, "read from the cluster");
}

// The objects of one resource in one namespace that are being looked for.
class Search : public std::enable_shared_from_this<Search> {
 public:
  Search(kube::Batch& batch, plan::ClusterState& cluster, kube::Collection collection)
      : batch_(batch), cluster_(cluster), collection_(std::move(collection)) {}

  void add(const ObjectId& id) { open_.insert(id); }

  // A first page in proportion to the app usually holds the whole collection, and then shows what is absent too.
  // In a crowded one, the app's label finds most objects, and the rest are fetched by name.
  void start() {
    constexpr std::size_t fewest_to_list = 3;
    if (open_.size() < fewest_to_list) {
      get_each();
      return;
    }
    const std::size_t limit = collection_.label_selector.empty() ? (2 * open_.size()) + 50 : 0;
    kube::list(batch_.client(), collection_,
               batch_.expect([self = shared_from_this()](const kube::Listing& listing) { self->take(listing); }),
               limit);
  }

  void take(const kube::Listing& listing) {
    throw_if_fatal(listing.error);
    for (const Object& object : listing.objects) {
      if (open_.erase(object.id()) > 0) found(object);
    }
    if (listing.truncated && !cluster_.inventory.empty()) {
      collection_.label_selector = fmt::format("{}={}", app_label, cluster_.app_id);
      start();
    } else if (listing.error || listing.truncated || !collection_.label_selector.empty()) {
      get_each();
    } else {
      for (const ObjectId& id : open_) cluster_.live.erase(id);
    }
  }

 private:
  void get_each() {
    for (const ObjectId& id : open_) {
      batch_.send(kube::get(collection_.resource, id, collection_.detail), [self = shared_from_this(),
                                                                            id](kube::Reply reply) {
        throw_if_fatal(reply.error);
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
    cluster_.live.insert_or_assign(object.id(), object);
    if (std::string tool = other_tool(object); !tool.empty()) {
      cluster_.other_tools[object.id()] = std::move(tool);
    }
  }

  kube::Batch& batch_;
  plan::ClusterState& cluster_;
  kube::Collection collection_;
  std::set<ObjectId> open_;
};

// The searches for one resource, by namespace.
struct Searches {
  kube::MultiNamespaceList spread;
  kube::Detail detail{};
  std::map<std::string, std::shared_ptr<Search>> by_namespace;

  void start(kube::Batch& batch) const {
    kube::list_at_once(batch.client(), spread, detail,
                       batch.expect([all = by_namespace](const std::optional<kube::Listings>& listings) {
                         for (const auto& [ns, search] : all)
                           listings ? search->take(listings->at(ns)) : search->start();
                       }));
  }
};

// Claiming fields and applying are two writes, which no dry run can follow. Their result is worked out locally, and
// the server is asked what it would make of that.
kube::Request dry_run_of_claim(const plan::Step& step, const Object& live) {
  const Object predicted = step.predicted(live);
  Json operations = Json::array();
  for (const Json& operation : Json::diff(live.body(), predicted.body())) {
    if (!text_at(operation, "path").starts_with("/metadata/managedFields")) operations.push_back(operation);
  }
  return kube::json_patch(step.resource, step.id(), operations, Detail::whole);
}

// A replacement must not delete the old object unless the new one can be made. The server validates a create before
// it finds that the name, address or port is in use.
void dry_run_replacement(kube::Batch& batch, const plan::Step& step, plan::DryRun& result) {
  batch.send(kube::as_dry_run(kube::create(step.resource, step.id().ns, step.body(nullptr))),
             [&result](const kube::Reply& reply) {
               if (reply.error.is(Reason::invalid) && !kube::is_taken(reply.error)) result.error = reply.error;
             });
}

void dry_run(kube::Batch& batch, const plan::Step& step, plan::ClusterState& cluster) {
  const Object* live = step.live ? &*step.live : nullptr;
  const Detail detail = live != nullptr ? Detail::whole : Detail::metadata;
  kube::Request request = live != nullptr && step.claims()
                              ? dry_run_of_claim(step, *live)
                              : kube::apply(step.resource, step.body(live), live != nullptr ? live->uid() : "", detail);
  batch.send(kube::as_dry_run(std::move(request)), [&batch, &cluster, &step, detail](kube::Reply reply) {
    throw_if_fatal(reply.error);
    plan::DryRun& result = cluster.dry_runs[step.id()];
    result.error = reply.error;
    const plan::UpdateStrategy strategy = step.live ? step.policy.update : plan::UpdateStrategy::update;
    const bool may_replace = reply.error.is(Reason::immutable)
                                 ? strategy != plan::UpdateStrategy::update
                                 : !reply.error && strategy == plan::UpdateStrategy::replace;
    if (may_replace) dry_run_replacement(batch, step, result);
    if (!reply.error && detail == Detail::whole) {
      result.applied = kube::object_from(std::move(reply.body), step.resource, detail);
    }
  });
}

void note_bystanders(const ApiResource& resource, const std::string& ns, const kube::Listing& listing,
                     plan::ClusterState& cluster) {
  throw_if_fatal(listing.error);
  cluster.related_objects.insert(cluster.related_objects.end(), listing.objects.begin(), listing.objects.end());
  if (listing.error && !listing.error.absent()) cluster.unlisted.push_back({resource.group, resource.kind, ns});
}

void take_census_in_namespaces(kube::Batch& batch, const plan::ListRequest& census, plan::ClusterState& cluster) {
  kube::list_spread(batch.client(), {census.resource, census.namespaces}, Detail::whole,
                    batch.expect([resource = census.resource, &cluster](const kube::Listings& listings) {
                      for (const auto& [ns, listing] : listings) note_bystanders(resource, ns, listing, cluster);
                    }));
}

void take_census_everywhere(kube::Batch& batch, const plan::ListRequest& census, plan::ClusterState& cluster) {
  kube::list(
      batch.client(), {census.resource, "", Detail::whole},
      batch.expect([&batch, census, &cluster](const kube::Listing& listing) {
        throw_if_fatal(listing.error);
        if (listing.error && !listing.error.absent() && census.resource.namespaced && !census.namespaces.empty()) {
          take_census_in_namespaces(batch, census, cluster);
        } else {
          note_bystanders(census.resource, "", listing, cluster);
        }
      }));
}

void ask_about_others(kube::Batch& batch, const plan::RequiredReads& asked, plan::ClusterState& cluster) {
  std::map<std::pair<GroupKind, bool>, plan::ListRequest> merged;
  for (const plan::ListRequest& census : asked.related_objects) {
    plan::ListRequest& all =
        merged.try_emplace({{census.resource.group, census.resource.kind}, census.everywhere}, census).first->second;
    all.namespaces.insert(census.namespaces.begin(), census.namespaces.end());
  }
  for (const auto& [key, census] : merged) {
    census.everywhere ? take_census_everywhere(batch, census, cluster)
                      : take_census_in_namespaces(batch, census, cluster);
  }
  if (asked.caller) kube::identify_caller(batch, cluster.caller);
  if (!asked.storage_classes) return;
  kube::list(batch.client(), {kinds::resource_of(kinds::storage_class), "", Detail::whole},
             batch.expect([&cluster](kube::Listing listing) {
               if (!listing.error) cluster.storage_classes = std::move(listing.objects);
             }));
}

}  // namespace

void look_up(kube::Batch& batch, const std::vector<plan::Lookup>& lookups, plan::ClusterState& cluster) {
  std::map<std::tuple<std::string, std::string, bool>, Searches> by_resource;
  for (const plan::Lookup& lookup : lookups) {
    const Detail detail = lookup.whole ? Detail::whole : Detail::metadata;
    Searches& searches = by_resource[{lookup.resource.api_version(), lookup.resource.kind, lookup.whole}];
    std::shared_ptr<Search>& search = searches.by_namespace[lookup.id.ns];
    if (!search) {
      search = std::make_shared<Search>(batch, cluster, kube::Collection{lookup.resource, lookup.id.ns, detail});
      searches.spread.resource = lookup.resource;
      searches.spread.namespaces.insert(lookup.id.ns);
      searches.detail = detail;
    }
    search->add(lookup.id);
    ++searches.spread.objects;
    cluster.sought.insert(lookup.id);
  }
  for (const auto& [key, searches] : by_resource) searches.start(batch);
}

void look_up(kube::Client& client, const std::vector<plan::Lookup>& lookups, plan::ClusterState& cluster) {
  kube::Batch batch(client);
  look_up(batch, lookups, cluster);
  batch.wait();
}

void answer(kube::Client& client, plan::Plan& draft, plan::ClusterState& cluster) {
  const plan::RequiredReads asked = plan::required_reads(draft, cluster);
  kube::Batch batch(client);
  look_up(batch, asked.lookups, cluster);
  ask_about_others(batch, asked, cluster);
  std::set<ObjectId> containers;
  for (const graph::Node node : asked.contents) containers.insert(draft.steps[node].id());
  if (!containers.empty()) {
    list_contents(client, containers, cluster.discovery,
                  batch.expect([&cluster](ContentsByContainer contents) { cluster.contents = std::move(contents); }));
  }
  if (asked.administrator) ask_if_administrator(batch, cluster);
  for (const graph::Node node : asked.dry_runs) dry_run(batch, draft.steps[node], cluster);
  batch.wait();
  plan::refine(draft, cluster);
  for (const graph::Node node : asked.later_dry_runs) dry_run(batch, draft.steps[node], cluster);
  batch.wait();
}

}  // namespace davit::observe
