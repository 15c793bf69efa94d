// Admission policies that keep anyone, not only davit, from deleting what a custom resource needs for its clean-up.
#pragma once

#include "object/discovery.hpp"
#include "object/object.hpp"

namespace davit::plan {

// A policy and a binding for each custom resource that names an account.
Objects guards_for(const Objects& manifests, const Discovery& discovery);

}  // namespace davit::plan
