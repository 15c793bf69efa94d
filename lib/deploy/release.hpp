// Releasing an app is a delete that leaves every object in the cluster. For Helm, it also writes Helm's record and
// marks.
#pragma once

#include "deploy/reader.hpp"
#include "plan/desired_state.hpp"

namespace davit::deploy {

// Changes what is wanted of the app's objects, which have been read.
void release_objects(Reader& reader, const observe::AppState& app, plan::DesiredState& want,
                     plan::ClusterState& cluster);

}  // namespace davit::deploy
