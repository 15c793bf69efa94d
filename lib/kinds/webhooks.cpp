#include "kinds/webhooks.hpp"

#include <array>

#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/names.hpp"
#include "kinds/workloads.hpp"
#include "object/selector.hpp"

namespace davit::kinds {
namespace {

constexpr std::string_view name_label = "kubernetes.io/metadata.name";

std::optional<ObjectId> service_in(const Json& reference) {
  if (!has(reference, "name")) return std::nullopt;
  return make_id(service, text_at(reference, "namespace"), text_at(reference, "name"));
}

bool rule_matches(const Json& rule, const ApiResource& resource) {
  const auto lists = [&](std::string_view key, std::initializer_list<std::string_view> wanted) {
    return std::ranges::any_of(texts_at(rule, key), [&](const std::string& each) { return is_among(each, wanted); });
  };
  return lists("operations", {"*", "CREATE", "UPDATE", "DELETE"}) && lists("apiGroups", {"*", resource.group}) &&
         lists("resources", {"*", "*/*", resource.plural}) &&
         is_among(text_at(rule, "scope"), {"", "*", resource.namespaced ? "Namespaced" : "Cluster"});
}

bool namespace_matches(const Json& selector, const std::string& name, const Object* known) {
  if (name.empty() || selector.empty()) return true;
  Json labels = known != nullptr && known->labels().is_object() ? known->labels() : Json::object();
  labels[name_label] = name;
  if (known != nullptr) return selects(selector, labels);

  Json by_name;
  if (const Json& value = member(at(selector, "matchLabels"), name_label); !value.is_null()) {
    by_name["matchLabels"][name_label] = value;
  }
  for (const Json& expression : list_at(selector, "matchExpressions")) {
    if (text_at(expression, "key") == name_label) by_name["matchExpressions"].push_back(expression);
  }
  return selects(by_name, labels);
}

bool matches_request(const Json& selectors, const std::vector<Json>& rules, const Object& object,
                     const ApiResource& resource, const Object* its_namespace) {
  // The server exempts these, so that a broken webhook can be repaired.
  if (object.id().group == admission_group) return false;
  const auto matches = [&](const ApiResource& written, const Json& labels) {
    return selects(at(selectors, "objectSelector"), labels) &&
           std::ranges::any_of(rules, [&](const Json& rule) { return rule_matches(rule, written); });
  };
  if (!matches(resource, object.labels()) &&
      !(is_workload(object.id()) && matches(resource_of(pod), pod_labels(object)))) {
    return false;
  }
  const Json& selector = at(selectors, "namespaceSelector");
  return object.is(name_space) ? namespace_matches(selector, object.id().name, &object)
                               : namespace_matches(selector, object.id().ns, its_namespace);
}

}  // namespace

std::vector<Webhook> webhooks_of(const Object& configuration) {
  if (!is_webhook_configuration(configuration.id())) return {};
  return mapped(list_at(configuration.body(), "webhooks"), [](const Json& spec) {
    return Webhook{text_at(spec, "name"), service_in(at(spec, "clientConfig.service")), &spec};
  });
}

std::vector<ObjectId> services_called_for(const Object& object) {
  std::vector<ObjectId> services;
  const auto add = [&](const std::optional<ObjectId>& id) {
    if (id) add_once(services, *id);
  };
  for (const Webhook& webhook : webhooks_of(object)) add(webhook.service);
  if (object.is(api_service)) add(service_in(at(object.body(), "spec.service")));
  if (object.is(crd)) add(service_in(at(object.body(), "spec.conversion.webhook.clientConfig.service")));
  return services;
}

bool intercepts(const Webhook& webhook, const Object& object, const ApiResource& resource,
                const Object* its_namespace) {
  return matches_request(*webhook.spec, list_at(*webhook.spec, "rules"), object, resource, its_namespace);
}

bool may_mutate(const Object& configuration, const Object& object, const ApiResource& resource) {
  return configuration.is(mutating_webhooks) &&
         std::ranges::any_of(webhooks_of(configuration),
                             [&](const Webhook& webhook) { return intercepts(webhook, object, resource, nullptr); });
}

bool is_called_for(const Webhook& webhook, std::string_view operation, const Object& object,
                   const ApiResource& resource, const Object* its_namespace) {
  std::vector<Json> rules = list_at(*webhook.spec, "rules");
  std::erase_if(rules, [&](const Json& rule) {
    const std::vector<std::string> operations = texts_at(rule, "operations");
    return !rule_matches(rule, resource) || (!is_among("*", operations) && !is_among(operation, operations));
  });
  return selects(at(*webhook.spec, "objectSelector"), object.labels()) &&
         matches_request(*webhook.spec, rules, object, resource, its_namespace);
}

bool is_matched_by_policy(const Object& policy, const Object& binding, const Object& object,
                          const ApiResource& resource, const Object* its_namespace) {
  const Json& constraints = at(policy.body(), "spec.matchConstraints");
  return std::ranges::all_of(
      std::array{&constraints, &at(binding.body(), "spec.matchResources")}, [&](const Json* match) {
        const Json& rules = at(at(*match, "resourceRules").empty() ? constraints : *match, "resourceRules");
        return matches_request(*match, list_at(rules, ""), object, resource, its_namespace);
      });
}

bool is_about_backend_of(const Object& object, std::string_view message) {
  if (object.is(service)) return contains(message, "//" + object.id().name + "." + object.id().ns + ".svc");
  if (object.is(crd)) {
    const GroupKind kind = defined_kind(object);
    return contains(message, "conversion webhook for " + kind.group + "/") && contains(message, "Kind=" + kind.kind);
  }
  return std::ranges::any_of(webhooks_of(object),
                             [&](const Webhook& webhook) { return contains(message, '"' + webhook.name + '"'); });
}

}  // namespace davit::kinds
