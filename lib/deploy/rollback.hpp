// The requests that repeat an earlier revision. Only a rollback's own hooks run in them. Each throws if there is no
// such revision.
#pragma once

#include "deploy/run.hpp"
#include "state/saved_plan.hpp"

namespace davit::deploy {

// What a saved plan holds, run as `request` says.
Request request_of_saved(Request request, const state::SavedPlan& saved);

// To look for drift.
Request repeat_last(kube::Client& client, Request request, const observe::AppState& app, Reporter& out);

// Without a `number`, to the last good revision before the current one.
Request roll_back(kube::Client& client, Request request, const observe::AppState& app,
                  std::optional<std::int64_t> number, Reporter& out);

// As part of a stack's rollback. `number` is 0 if the input is not among the app's revisions. An app that no longer
// `exists` is installed, with the hooks for that.
Request restore_with_stack(Request request, state::Input stored, std::int64_t number, bool exists);

// What takes a failed run back. Nothing if it changed nothing.
std::optional<Request> undo(kube::Client& client, const Run& failed, Reporter& out);

}  // namespace davit::deploy
