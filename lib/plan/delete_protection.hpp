// What must not be deleted after all.
#pragma once

#include "plan/draft.hpp"

namespace davit::plan {

// Gives those candidates a reason to be kept.
Draft protect_from_deletion(Draft draft, const ClusterState& cluster);

}  // namespace davit::plan
