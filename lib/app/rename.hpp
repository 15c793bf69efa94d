// Gives an app another name or namespace. Its objects stay as they are, but for the mark that names their owner.
#pragma once

#include "app/situation.hpp"

namespace davit::app {

// If it is cut short, the old record says so, and calling this again finishes it.
void rename_app(kube::Client& client, const Situation& situation, const AppName& from, const AppName& to,
                Duration patience);

}  // namespace davit::app
