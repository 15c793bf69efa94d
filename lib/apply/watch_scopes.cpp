#include "apply/watch_scopes.hpp"

#include "kinds/builtin.hpp"
#include "kinds/workloads.hpp"
#include "kube/multi_namespace_list.hpp"
#include "observe/permissions.hpp"

namespace davit::apply {
namespace {

// A wait cannot move to a narrower watch once it has begun, so whatever would break a wide one is tried first.
void try_watching_everywhere(kube::Batch& batch, const kube::MultiNamespaceList& list,
                             std::set<GroupKind>& everywhere) {
  const ApiResource& resource = list.collection.resource;
  const auto ask_for_right = [&batch, &resource, &everywhere](bool may_list) {
    if (!may_list) return;
    observe::ask_if_allowed_everywhere(batch, {resource.group, resource.plural, "", "watch"},
                                       [&resource, &everywhere](bool may) {
                                         if (may) everywhere.insert({resource.group, resource.kind});
                                       });
  };
  kube::is_cheaper_at_once(batch.client(), list, batch.expect([&batch, &resource, ask_for_right](bool at_once) {
    if (!at_once || !kinds::is_custom({resource.group, resource.kind})) {
      ask_for_right(at_once);
      return;
    }
    // One resource that cannot be converted, whoever's it is, fails every list that holds it.
    kube::list(batch.client(), {resource},
               batch.expect([ask_for_right](const kube::Listing& all) { ask_for_right(!all.error); }));
  }));
}

}  // namespace

WatchScopes::WatchScopes(kube::Client& client, const plan::Plan& plan) {
  std::map<GroupKind, kube::MultiNamespaceList> lists;
  const auto add = [&](const ApiResource& resource, const std::string& ns) {
    kube::MultiNamespaceList& list =
        lists.try_emplace({resource.group, resource.kind}, kube::MultiNamespaceList{{resource}}).first->second;
    list.namespaces.insert(ns);
    ++list.objects;
  };
  for (const plan::Step& step : plan.steps) {
    if (!step.wait) continue;
    add(step.resource, step.id().ns);
    if (kinds::is_workload(step.id())) add(kinds::resource_of(kinds::pod), step.id().ns);
  }
  kube::Batch batch(client);
  for (const auto& [kind, list] : lists) try_watching_everywhere(batch, list, everywhere_);
  batch.wait();
}

std::string WatchScopes::scope_of(const ApiResource& resource, const std::string& ns) const {
  return everywhere_.contains({resource.group, resource.kind}) ? "" : ns;
}

}  // namespace davit::apply
