// The documents that depend on the state of an app: those of its chart, and the hooks that it has stored.
#pragma once

#include "deploy/request.hpp"
#include "observe/app_state.hpp"

namespace davit::deploy {

// The request with all its documents, each with a name. Without a client, a chart is rendered for no cluster.
Request with_documents(kube::Client* client, Request request, observe::AppState& app);

// Whether the last revision lacks something that a later command would take from it: the chart's version and values, or
// a hook for a delete, a test or a rollback.
bool differs_from_stored(kube::Client& client, const Request& request, observe::AppState& app);

}  // namespace davit::deploy
