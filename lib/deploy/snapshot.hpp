// A cluster that exists only in memory: it holds what the plans that were entered would leave. Planning against it
// compares two sets of manifests, with the same planner, checks and generated values as a real run.
#pragma once

#include "deploy/prepare.hpp"

namespace davit::deploy {

class Snapshot {
 public:
  // `kube_version` is what a chart sees, and may be empty.
  explicit Snapshot(const std::string& kube_version);

  [[nodiscard]] const Discovery& discovery() const { return discovery_; }
  [[nodiscard]] observe::AppState state_of(const AppName& app) const;
  // See deploy::render().
  [[nodiscard]] Rendered render(const Request& request, const observe::AppState& app,
                                const Rendered* earlier = nullptr) const;
  // What the snapshot lacks may well be in the real cluster, so the plan takes it for unknown, and not for absent.
  [[nodiscard]] Prepared prepare(const Request& request, const Rendered& rendered) const;

  // As if the plan had run. `members` are for the record of a stack.
  void enter(const Prepared& prepared, const plan::Members& members = {});

 private:
  class SnapshotReader;

  Discovery discovery_;
  std::map<ObjectId, Object> objects_;
  std::map<std::string, std::pair<state::Record, state::Input>> apps_;
};

}  // namespace davit::deploy
