// Reads what a chart's random values were, keeps them, and says so where that may hide a change.
#pragma once

#include "deploy/request.hpp"
#include "diff/unstable.hpp"
#include "observe/app_state.hpp"

namespace davit::deploy {

// `request` has its chart described, and gets the findings.
Objects with_kept_values(kube::Client& client, Objects rendered, const std::vector<diff::UnstableField>& fields,
                         const ChartRequest& wanted, observe::AppState& app, Request& request);

}  // namespace davit::deploy
