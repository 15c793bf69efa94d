// What Kubernetes itself brings: its kinds, its Namespaces and the objects that it makes unasked.
#pragma once

#include "object/discovery.hpp"
#include "object/object.hpp"

namespace davit::kinds {

// Whether a kind is outside Kubernetes' own API groups.
bool is_custom(const ObjectId& id);

// Stands in for discovery where there is no cluster: exact for built-in kinds and those whose CRD is among
// `objects`, and a guess for the rest.
Discovery assumed_discovery(const Objects& objects);

// `served`, with those assumptions for what it lacks.
Discovery with_assumed_kinds(Discovery served, const Objects& objects);

// The resource of one of Kubernetes' kinds whose version is v1.
ApiResource resource_of(KindName kind);

bool is_system_namespace(const ObjectId& id);

// Kinds that hold nobody's data: Events and Leases.
bool is_transient(const ApiResource& resource);

// Objects that every Namespace is given.
bool is_cluster_default(const Object& object);

}  // namespace davit::kinds
