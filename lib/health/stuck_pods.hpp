// The pod on which a StatefulSet's rollout is stuck. Under OrderedReady the controller replaces no pod while one is not
// ready, not even that pod itself, so a fix to the template never reaches it.
#pragma once

#include "object/object.hpp"

namespace davit::health {

// Whether the pod cannot be placed, or has a container that cannot start or keeps crashing. One that runs without being
// ready may be starting or recovering.
bool is_failing(const Object& pod);

// Whether it has crashed before, so that it may be between two failures.
bool has_crashed(const Object& pod);

// Whether the pod is of another revision than the one that the controller rolls out, as far as the set's status says.
bool is_superseded(const Object& set, const Object& pod);

// Those of the set's pods that are not ready, and that a rolling update is meant to replace; the lowest ordinal first.
// None if the controller replaces them by itself, or is not meant to.
Objects pods_holding_up(const Object& set, const Objects& pods);

// The pod that has to be deleted now for the rollout to go on; null if there is none. The controller takes the pods in
// order, so it is the first that is not ready, and only once the one before it is back.
const Object* stuck_pod(const Object& set, const Objects& pods);

}  // namespace davit::health
