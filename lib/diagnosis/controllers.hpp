// Whether anything runs that could be the controller of a resource, or the backend of a webhook.
#pragma once

#include "diagnosis/access.hpp"
#include "diagnosis/chain.hpp"

namespace davit::diagnosis {

// The running pods whose accounts may take a finalizer off the resource. Nothing if that cannot be told.
std::optional<Objects> controller_pods(const Object& resource, Access& access);

// The link has a cause if no such pod runs, and otherwise only names the pods' workloads.
std::optional<Link> controller_link(const Object& resource, Access& access);

// The fail-closed webhooks without a backend that are called for that operation on the object: UPDATE or DELETE.
// `messages` may tell of a failed call.
std::vector<Link> webhook_causes(const Object& object, std::string_view operation,
                                 const std::vector<std::string>& messages, const plan::ClusterState& cluster);

// For a webhook configuration, an APIService or a CRD: what it lacks. `held` is what suffers from that, and `error` how
// a call is known to have failed.
std::vector<Link> backend_causes(const Object& caller, const Object& held, const std::string& error,
                                 const plan::ClusterState& cluster);

}  // namespace davit::diagnosis
