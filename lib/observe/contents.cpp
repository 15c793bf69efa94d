#include "observe/contents.hpp"

#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kube/multi_namespace_list.hpp"

namespace davit::observe {

void list_contents(kube::Client& client, const std::set<ObjectId>& containers, const Discovery& discovery,
                   std::function<void(ContentsByContainer)> done) {
  const auto found = std::make_shared<ContentsByContainer>();
  const auto pending = std::make_shared<std::size_t>(1);  // The one is this function's own.
  const auto count_down = [found, pending, done = std::move(done)] {
    if (--*pending > 0) return;
    for (auto& [id, contents] : *found) std::ranges::sort(contents.unseen);
    done(std::move(*found));
  };
  const auto list = [&](const kube::MultiNamespaceList& request) {
    ++*pending;
    kube::list_across(client, request, [found, count_down, request](const kube::MultiListing& listing) {
      const ApiResource& resource = request.collection.resource;
      const auto contents_in = [&](const std::string& ns) -> plan::Contents& {
        return found->at(request.everywhere ? kinds::definition_id(resource) : kinds::namespace_id(ns));
      };
      for (const Object& object : listing.objects) contents_in(object.id().ns).objects.push_back(object);
      for (const auto& [ns, error] : listing.unlisted) contents_in(ns).unseen.push_back(resource.plural);
      count_down();
    });
  };

  std::set<std::string> namespaces;
  for (const ObjectId& id : containers) {
    found->try_emplace(id);
    if (id.is(kinds::name_space)) namespaces.insert(id.name);
  }
  for (const ApiResource& resource : discovery.all_preferred()) {
    if (containers.contains(kinds::definition_id(resource))) list({.collection = {resource}, .everywhere = true});
    // Most kinds have no objects at all, which one request for the whole cluster tells.
    if (resource.namespaced && resource.stored && !kinds::is_transient(resource))
      list({.collection = {resource}, .namespaces = namespaces, .many_namespaces = 2});
  }
  client.loop().after({}, count_down);
}

}  // namespace davit::observe
