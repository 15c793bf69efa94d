// The requests that repeat an earlier revision. Only a rollback's own hooks run in them. Each throws if there is no
// such revision.
#pragma once

#include "deploy/run.hpp"

namespace davit::deploy {

// To look for drift.
Request repeat_last(kube::Client& client, Request request, const observe::AppState& app, Reporter& out);

// Without a `number`, to the last good revision before the current one.
Request roll_back(kube::Client& client, Request request, const observe::AppState& app,
                  std::optional<std::int64_t> number, Reporter& out);

struct Undo {
  Request request;
  std::int64_t revision = 0;
};

// What takes a failed run back. Nothing if it changed nothing.
std::optional<Undo> undo(kube::Client& client, const Result& failed, Reporter& out);

}  // namespace davit::deploy
