// Looks through a namespace, the cluster or some objects for what is stuck, or is going to be.
#pragma once

#include "diagnosis/deletions.hpp"

namespace davit::diagnosis {

struct Scope {
  std::string ns;              // Empty for the whole cluster.
  std::set<ObjectId> objects;  // If there are any, only these.
  Duration stuck_after = usual_stuck_after;
};

// The metadata of what is in it.
std::vector<const Object*> objects_in(const Scope& scope, const plan::ClusterState& cluster);

// What is stuck comes first. A delete that is on its way is among them, as a note, only if the scope names it.
Findings scan(const Scope& scope, const plan::ClusterState& cluster);

}  // namespace davit::diagnosis
