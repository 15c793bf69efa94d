// Objects that make the API server call into the cluster: admission webhooks, conversion webhooks and APIServices.
#pragma once

#include "object/discovery.hpp"
#include "object/object.hpp"

namespace davit::kinds {

struct Webhook {
  std::string name;
  std::optional<ObjectId> service;  // None when it is called by URL.
  const Json* spec = nullptr;       // Points into the configuration.
};

std::vector<Webhook> webhooks_of(const Object& configuration);

// The Services behind a webhook configuration, an APIService or a CRD's conversion webhook.
std::vector<ObjectId> services_called_for(const Object& object);

// Whether writing `object`, or a pod of it, may call the webhook. `its_namespace` is null when that Namespace's
// labels are unknown; selectors on them are then taken to match.
bool intercepts(const Webhook& webhook, const Object& object, const ApiResource& resource, const Object* its_namespace);

// Whether `configuration` has a mutating webhook that intercepts the object.
bool may_mutate(const Object& configuration, const Object& object, const ApiResource& resource);

// Whether that one operation on the object itself, such as DELETE, calls it.
bool is_called_for(const Webhook& webhook, std::string_view operation, const Object& object,
                   const ApiResource& resource, const Object* its_namespace);

// As intercepts(), for an admission policy under one of its bindings.
bool is_matched_by_policy(const Object& policy, const Object& binding, const Object& object,
                          const ApiResource& resource, const Object* its_namespace);

// Whether `message`, from a failed call, speaks of this object's webhook or Service.
bool is_about_backend_of(const Object& object, std::string_view message);

}  // namespace davit::kinds
