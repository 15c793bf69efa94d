#include "apply/watch_scopes.hpp"

#include <map>

#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "kinds/workloads.hpp"
#include "kube/multi_namespace_list.hpp"
#include "observe/permissions.hpp"

namespace davit::apply {
namespace {

// A wait cannot move to a narrower watch once it has begun, so whatever would break a wide one is tried first.
void try_watching_everywhere(kube::Batch& batch, const kube::MultiNamespaceList& spread,
                             std::set<GroupKind>& everywhere) {
  const ApiResource& resource = spread.resource;
  const auto ask_for_right = [&batch, &resource, &everywhere](bool may_list) {
    if (!may_list) return;
    observe::ask_if_allowed_everywhere(batch, {resource.group, resource.plural, "", "watch"},
                                       [&resource, &everywhere](bool may) {
                                         if (may) everywhere.insert({resource.group, resource.kind});
                                       });
  };
  if (kinds::is_custom({resource.group, resource.kind})) {
    // One resource that cannot be converted, whoever's it is, fails every list that holds it.
    kube::list_at_once(
        batch.client(), spread, kube::Detail::metadata,
        batch.expect([ask_for_right](const std::optional<kube::Listings>& all) { ask_for_right(all.has_value()); }));
  } else {
    kube::weigh_spread(batch.client(), spread, batch.expect(ask_for_right));
  }
}

}  // namespace

WatchScopes::WatchScopes(kube::Client& client, const plan::Plan& plan) {
  std::map<GroupKind, kube::MultiNamespaceList> spreads;
  const auto add = [&](const ApiResource& resource, const std::string& ns) {
    kube::MultiNamespaceList& spread =
        spreads.try_emplace({resource.group, resource.kind}, kube::MultiNamespaceList{resource}).first->second;
    spread.namespaces.insert(ns);
    ++spread.objects;
  };
  for (const plan::Step& step : plan.steps) {
    if (!step.wait) continue;
    add(step.resource, step.id().ns);
    if (kinds::is_workload(step.id())) add(kinds::resource_of(kinds::pod), step.id().ns);
  }
  kube::Batch batch(client);
  for (const auto& [kind, spread] : spreads) try_watching_everywhere(batch, spread, everywhere_);
  batch.wait();
}

std::string WatchScopes::scope_of(const ApiResource& resource, const std::string& ns) const {
  return everywhere_.contains({resource.group, resource.kind}) ? "" : ns;
}

}  // namespace davit::apply
