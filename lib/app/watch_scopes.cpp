#include "app/watch_scopes.hpp"

#include <map>

#include "app/spread.hpp"
#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "kinds/workloads.hpp"

namespace davit::app {

WatchScopes::WatchScopes(kube::Client& client, const plan::Plan& plan) {
  std::map<GroupKind, Spread> spreads;
  const auto add = [&](const Resource& resource, const std::string& ns) {
    Spread& spread = spreads.try_emplace({resource.group, resource.kind}, Spread{resource}).first->second;
    spread.namespaces.insert(ns);
    ++spread.objects;
  };
  for (const plan::Step& step : plan.steps) {
    if (!step.wait) continue;
    add(step.resource, step.id().ns);
    if (kinds::is_workload(step.id())) add(kinds::resource_of(kinds::pod), step.id().ns);
  }
  kube::Batch batch(client);
  for (const auto& [kind, spread] : spreads) {
    weigh_spread(client, spread, batch.expect([this, which = kind](bool worth_it) {
      if (worth_it) everywhere_.insert(which);
    }));
  }
  batch.wait();
}

std::string WatchScopes::scope_of(const Resource& resource, const std::string& ns) const {
  return everywhere_.contains({resource.group, resource.kind}) ? "" : ns;
}

}  // namespace davit::app
