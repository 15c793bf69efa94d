// Finds which fields davit had set in an object whose managedFields no longer say, as after a restore from a backup.
// Without that, a field that the manifest has dropped would stay for ever.
#pragma once

#include "observe/app_state.hpp"
#include "plan/draft.hpp"

namespace davit::deploy {

// Asks the server which fields the stored manifests set, for each such object whose manifest has changed.
void read_former_fields(kube::Client& client, const observe::AppState& app, plan::Draft& draft);

}  // namespace davit::deploy
