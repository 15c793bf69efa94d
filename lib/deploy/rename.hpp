// Gives an app another name or namespace. Its objects stay as they are, but for the mark that names their owner.
#pragma once

#include "observe/app_state.hpp"

namespace davit::deploy {

// If it is cut short, the old record says so, and calling this again finishes it.
void rename_app(kube::Client& client, const observe::AppState& app_state, const AppName& from, const AppName& to,
                Duration timeout);

}  // namespace davit::deploy
