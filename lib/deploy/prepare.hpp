// From a request to a checked plan. It reads the cluster and calls the planner, in turn, and never writes.
#pragma once

#include "deploy/render.hpp"

namespace davit::deploy {

struct Prepared {
  Request request;
  observe::AppState app;
  Rendered rendered;
  plan::Plan plan;
  Json helm_values;  // Of the Helm releases that the run takes over.
  std::string user;  // As the cluster knows the caller. Empty if that is not known, or no revision is written.
  bool has_new_input = false;  // No object changes by the input, but it is to be stored.

  [[nodiscard]] state::Input input() const { return {plan.options, rendered.documents, rendered.chart, helm_values}; }
  [[nodiscard]] Diagnostics errors() const { return plan.findings.of(plan::Severity::error); }
  // Also true if only the app's record or its name changes.
  [[nodiscard]] bool writes() const { return plan.writes() || renames() || writes_record(); }
  [[nodiscard]] bool renames() const { return app.record && app.record->app.name != plan.options.app.name; }
  [[nodiscard]] bool writes_record() const;
};

// `cluster` is what is known already.
Prepared prepare(Reader& reader, const Request& request, observe::AppState app, Rendered rendered,
                 plan::ClusterState cluster);

}  // namespace davit::deploy
