// For --delete-claims: the claims that an app's StatefulSets made, which are in no manifest and carry no marks.
#pragma once

#include "plan/desired_state.hpp"

namespace davit::plan {

// The claims of the sets that are to be deleted, each with its set. A run that was cut short has listed the claims of
// the sets that are gone. Asks for what it does not know.
std::map<ObjectId, std::pair<Object, std::string>> claims_of_deleted_sets(const DesiredState& want,
                                                                          const ClusterState& cluster);

// Makes the claims the app's, to be deleted like any other of its objects. Reports the lists that could not be read.
void include_claims(DesiredState& want, ClusterState& cluster);

}  // namespace davit::plan
