#include "observe/contents.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <set>

#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/names.hpp"
#include "kube/multi_namespace_list.hpp"

namespace davit::observe {
namespace {

class NamespaceScan : public std::enable_shared_from_this<NamespaceScan> {
 public:
  NamespaceScan(kube::Client& client, std::function<void(ContentsByContainer)> done)
      : client_(client), done_(std::move(done)) {}

  void start(const std::set<ObjectId>& containers, const Discovery& discovery) {
    std::set<std::string> namespaces;
    for (const ObjectId& id : containers) {
      contents_[id];
      if (id.is(kinds::name_space)) namespaces.insert(id.name);
    }
    for (const ApiResource& resource : discovery.all_preferred()) {
      if (containers.contains(kinds::definition_id(resource))) look_at_kind(resource);
      if (resource.namespaced && resource.stored && !kinds::is_transient(resource)) look_in(namespaces, resource);
    }
    client_.loop().after({}, [self = shared_from_this()] { self->count_down(); });
  }

 private:
  void look_at_kind(const ApiResource& resource) {
    ++pending_;
    kube::list(client_, {resource}, [self = shared_from_this(), resource](const kube::Listing& listing) {
      self->add(kinds::definition_id(resource), resource, listing);
      self->count_down();
    });
  }

  void look_in(const std::set<std::string>& namespaces, const ApiResource& resource) {
    ++pending_;
    kube::list_spread(client_, {resource, namespaces}, kube::Detail::metadata,
                      [self = shared_from_this(), resource](const kube::Listings& listings) {
                        for (const auto& [ns, listing] : listings)
                          self->add(kinds::namespace_id(ns), resource, listing);
                        self->count_down();
                      });
  }

  void add(const ObjectId& container, const ApiResource& resource, const kube::Listing& listing) {
    plan::Contents& contents = contents_.at(container);
    contents.objects.insert(contents.objects.end(), listing.objects.begin(), listing.objects.end());
    if (listing.error && !listing.error.absent()) contents.unseen.push_back(resource.plural);
  }

  void count_down() {
    if (--pending_ > 0) return;
    for (auto& [id, contents] : contents_) std::ranges::sort(contents.unseen);
    done_(std::move(contents_));
  }

  kube::Client& client_;
  std::function<void(ContentsByContainer)> done_;
  ContentsByContainer contents_;
  std::size_t pending_ = 1;  // The one is start's own.
};

}  // namespace

void list_contents(kube::Client& client, const std::set<ObjectId>& containers, const Discovery& discovery,
                   std::function<void(ContentsByContainer)> done) {
  std::make_shared<NamespaceScan>(client, std::move(done))->start(containers, discovery);
}

}  // namespace davit::observe
