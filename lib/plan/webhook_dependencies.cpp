// The order around webhooks and APIServices: the backend, then the configuration, then what it intercepts.
#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "kinds/references.hpp"
#include "kinds/webhooks.hpp"
#include "plan/dependencies.hpp"

namespace davit::plan {
namespace {

// What the backends of one configuration may need in order to start. Waiting for the webhook would deadlock it.
class StartUp {
 public:
  StartUp(const ObjectSet& set, const std::vector<ObjectId>& services) {
    for (const ObjectId& service : services) {
      namespaces_.insert(service.ns);
      for (const Node backend : set.backends(service)) {
        for (const kinds::Reference& reference : kinds::references(set[backend])) named_.insert(reference.target);
      }
    }
  }

  [[nodiscard]] bool may_need(const Object& object) const {
    const ObjectId& id = object.id();
    return id.is(kinds::crd) || id.is(kinds::name_space) || kinds::is_identity(object) || named_.contains(id) ||
           (!kinds::is_custom(id) && namespaces_.contains(id.ns));
  }

 private:
  std::set<std::string> namespaces_;
  std::set<ObjectId> named_;
};

Nodes intercepted_by(const kinds::Webhook& webhook, const ObjectSet& set) {
  return set.where([&](const Object& object) {
    const ApiResource* resource = set.resource(object.id().group_kind());
    const Nodes its_namespace = set.find(kinds::namespace_id(object.id().ns));
    return resource != nullptr &&
           kinds::intercepts(webhook, object, *resource, its_namespace.empty() ? nullptr : &set[its_namespace.front()]);
  });
}

}  // namespace

void webhook_dependencies(const ObjectSet& set, std::vector<graph::Rule>& rules) {
  const Nodes configurations = set.where(
      [](const Object& each) { return kinds::is_webhook_configuration(each.id()) || each.is(kinds::api_service); });
  const auto add = [&](Nodes first, Nodes then, Need need, const std::string& reason) {
    rules.push_back({std::move(first), std::move(then), need, Strength::inferred, reason});
  };

  // Never ready: many backends start only once their configuration exists.
  for (const Node configuration : configurations) {
    for (const ObjectId& service : kinds::services_called_for(set[configuration])) {
      add(set.find(service), {configuration}, Need::written, "the Service that is called");
      add(set.backends(service), {configuration}, Need::written, "the backend of " + service.str());
    }
  }
  for (const Node configuration : configurations) {
    const StartUp start_up(set, kinds::services_called_for(set[configuration]));
    for (const kinds::Webhook& webhook : kinds::webhooks_of(set[configuration])) {
      Nodes before;
      Nodes after;
      for (const Node node : intercepted_by(webhook, set)) {
        (start_up.may_need(set[node]) ? before : after).push_back(node);
      }
      add(before, {configuration}, Need::written, "the backend of " + webhook.name + " may need it to start");
      add({configuration}, after, Need::written, "the webhook " + webhook.name);
      if (webhook.service) add(set.backends(*webhook.service), after, Need::settled, "the backend of " + webhook.name);
    }
  }
}

}  // namespace davit::plan
