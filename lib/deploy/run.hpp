// A whole run of one app, alone, in a stack or for the doctor: show, confirm, commit, and what follows a failure.
#pragma once

#include "deploy/commit.hpp"

namespace davit::deploy {

// One plan, and what became of it.
struct Run : Prepared, Committed {
  Diagnostics exceeded;  // The thresholds that the plan exceeds. If there are any, nothing was written.

  [[nodiscard]] bool was_started() const { return !plan.options.preview && exceeded.empty(); }
  // Those of its chart, after a deploy that has changed something.
  [[nodiscard]] std::string notes() const {
    return was_started() && !has_failed() && plan.writes() ? rendered.notes : "";
  }
  [[nodiscard]] bool has_failed() const { return !exceeded.empty() || (was_started() && !outcome.complete()); }
};

struct Report : Run {
  std::optional<Run> failure_hooks;  // Argo CD's SyncFail.
  std::optional<Run> rollback;
  Diagnostics rollback_errors;  // What kept a rollback from starting.

  // All that went wrong, in the run and in its rollback.
  [[nodiscard]] Diagnostics failures() const;
};

// Throws if the plan is not approved. Returns whether someone was asked, during which the cluster may have changed.
using Confirm = std::function<bool(const plan::Plan&)>;
inline bool without_asking(const plan::Plan& /*plan*/) { return false; }

// The state of the app once no other run holds its lock. A preview does not wait.
observe::AppState await_turn(kube::Client& client, const plan::Options& options, observe::AppState app, Reporter& out);

// `app` is the state to start from, and `earlier` a render of the same request. The plan may have errors. Throws if it
// is not the one that the request has an approval for.
Prepared plan_app(kube::Client& client, const Request& request, observe::AppState app, Reporter& out,
                  const Rendered* earlier = nullptr);

// The same, for the app as it is now.
Prepared plan_again(kube::Client& client, const Request& request, const Prepared& earlier, Reporter& out);

// Throws the plan's errors, if it has any, before anything is written. A preview only shows the plan.
Report run_app(kube::Client& client, Prepared prepared, const Confirm& confirm, Reporter& out,
               const std::stop_token& stop);

// A run that goes no further than this plan.
Run preview_of(Prepared prepared);

}  // namespace davit::deploy
