// The order around webhooks, admission policies and APIServices: what they need, then their configuration, then what
// they intercept.
#include "kinds/builtin.hpp"
#include "kinds/guard_policy.hpp"
#include "kinds/names.hpp"
#include "kinds/references.hpp"
#include "kinds/webhooks.hpp"
#include "object/selector.hpp"
#include "order/dependencies.hpp"

namespace davit::order {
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

Nodes matched_by(const ObjectSet& set,
                 const std::function<bool(const Object&, const ApiResource&, const Object*)>& matches) {
  return set.where([&](const Object& object) {
    const ApiResource* resource = set.resource(object.id().group_kind());
    const Nodes its_namespace = set.find(kinds::namespace_id(object.id().ns));
    return resource != nullptr &&
           matches(object, *resource, its_namespace.empty() ? nullptr : &set[its_namespace.front()]);
  });
}

// With their Namespaces and CRD, in ascending order. A binding that misses its parameters may deny everything.
Nodes parameters_of(const Object& policy, const Object& binding, const ObjectSet& set) {
  const Json& reference = at(binding.body(), "spec.paramRef");
  const GroupKind kind{group_of(text_at(policy.body(), "spec.paramKind.apiVersion")),
                       text_at(policy.body(), "spec.paramKind.kind")};
  std::set<Node> nodes;
  for (Node node = 0; node < set.size() && !reference.is_null(); ++node) {
    const ObjectId& id = set[node].id();
    if (id.group_kind() != kind || !is_among(text_at(reference, "namespace"), {"", id.ns}) ||
        !is_among(text_at(reference, "name"), {"", id.name}) || !selects(at(reference, "selector"), set[node].labels()))
      continue;
    for (const Nodes& each : {Nodes{node}, set.find(kinds::namespace_id(id.ns)), set.definition(kind)})
      nodes.insert(each.begin(), each.end());
  }
  return {nodes.begin(), nodes.end()};
}

}  // namespace

void webhook_dependencies(const ObjectSet& set, std::vector<graph::Rule>& rules) {
  const Nodes configurations = set.where(
      [](const Object& each) { return kinds::is_webhook_configuration(each.id()) || each.is(kinds::api_service); });
  const auto add = [&](Nodes first, Nodes then, Need need, const std::string& reason, Cause cause = Cause::other) {
    rules.push_back({std::move(first), std::move(then), need, Strength::inferred, reason, cause});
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
      for (const Node node : matched_by(set, std::bind_front(kinds::intercepts, webhook))) {
        (start_up.may_need(set[node]) ? before : after).push_back(node);
      }
      add(before, {configuration}, Need::written, "the backend of " + webhook.name + " may need it to start",
          Cause::backend_startup);
      add({configuration}, after, Need::written, "the webhook " + webhook.name);
      if (webhook.service) add(set.backends(*webhook.service), after, Need::settled, "the backend of " + webhook.name);
    }
  }
}

void admission_policy_dependencies(const ObjectSet& set, std::vector<graph::Rule>& rules) {
  const Nodes bindings = set.where([](const Object& each) {
    return (each.is(kinds::admission_policy_binding) || each.is(kinds::mutating_policy_binding)) &&
           !kinds::guard_in(each);
  });
  for (const Node binding : bindings) {
    const std::string& name = text_at(set[binding].body(), "spec.policyName");
    const KindName kind =
        set[binding].is(kinds::mutating_policy_binding) ? kinds::mutating_policy : kinds::admission_policy;
    for (const Node policy : set.find(make_id(kind, "", name))) {
      const Nodes parameters = parameters_of(set[policy], set[binding], set);
      Nodes matched =
          matched_by(set, [&](const Object& object, const ApiResource& resource, const Object* its_namespace) {
            return kinds::is_matched_by_policy(set[policy], set[binding], object, resource, its_namespace);
          });
      std::erase_if(matched, [&](Node node) { return std::ranges::binary_search(parameters, node); });
      rules.push_back({{policy}, {binding}, Need::written, Strength::inferred, "spec.policyName", Cause::field});
      rules.push_back(
          {parameters, {binding}, Need::written, Strength::inferred, "the parameters of the policy " + name});
      rules.push_back({{binding}, std::move(matched), Need::written, Strength::inferred, "the policy " + name});
    }
  }
}

}  // namespace davit::order
