// From a request to a checked plan. It reads the cluster and calls the planner, in turn, and never writes.
#pragma once

#include "deploy/request.hpp"
#include "observe/app_state.hpp"

namespace davit::deploy {

struct Prepared {
  Request request;
  observe::AppState app;
  plan::Plan plan;
  std::string user;  // As the cluster knows the caller. Empty if that is not known, or no revision is written.
  bool has_new_input = false;  // No object changes by it, but it is to be stored.

  [[nodiscard]] Diagnostics errors() const { return plan.findings.of(plan::Severity::error); }
  // Also true if that is only the app's record, or its name.
  [[nodiscard]] bool writes() const { return plan.writes() || renames() || writes_record(); }
  [[nodiscard]] bool renames() const { return app.record && app.record->app.name != plan.options.app.name; }
  [[nodiscard]] bool writes_record() const;
};

// `cluster` is what is known already. Without a client nothing more is read, and the plan is for just that.
Prepared prepare(kube::Client* client, Request request, observe::AppState app, plan::ClusterState cluster);

}  // namespace davit::deploy
