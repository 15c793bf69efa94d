// What a resource leaves behind if its finalizer is removed, as far as the resource itself tells.
#pragma once

#include "diagnosis/chain.hpp"

namespace davit::diagnosis {

// The commands delete it. There are none if the resource does not tell.
Advice orphans_of(const Object& resource, const plan::ClusterState& cluster);

}  // namespace davit::diagnosis
