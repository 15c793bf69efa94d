// Renders a chart as the cluster and the app's history say that it should be.
#pragma once

#include "deploy/request.hpp"
#include "observe/app_state.hpp"

namespace davit::deploy {

// Adds its objects, with what is kept of their random values, to the request that `wanted` is part of.
void add_chart(kube::Client* client, ChartRequest& wanted, observe::AppState& app, Request& request);

// For after a deploy. Empty if there are none.
std::string notes_of(kube::Client& client, const ChartRequest& rendered);

}  // namespace davit::deploy
