// Turns all that other tools' annotations, Config and flags say into davit's own terms. The planner sees only the
// result: manifests, how each step is handled, and rules of order.
#pragma once

#include <vector>

#include "compat/helm/hooks.hpp"
#include "compat/kapp/config.hpp"
#include "compat/kapp/versions.hpp"
#include "compat/options.hpp"
#include "plan/required_reads.hpp"

namespace davit::compat {

// Its members are called in the order in which they stand.
class Translation {
 public:
  // Reads the Config from the documents or, for deleting an app, from what it remembers.
  Translation(Options options, plan::Goal goal, Objects documents, const plan::Settings& remembered,
              YamlReader read_yaml);

  plan::DesiredState make_desired_state(const plan::Options& options, const Discovery& served);
  [[nodiscard]] bool has_hooks() const { return has_hooks_; }

  // What has to be read whole, beyond the planner's own first lookups.
  [[nodiscard]] std::vector<plan::Lookup> lookups(const plan::DesiredState& want,
                                                  const plan::ClusterState& cluster) const;

  // May add and rename manifests, which then have to be looked up.
  void shape_intent(plan::DesiredState& want, const plan::ClusterState& cluster, HookPhase phase) const;
  void shape_draft(plan::Plan& draft, const plan::ClusterState& cluster, HookPhase phase) const;

  // Completes the draft, with the declared order.
  [[nodiscard]] plan::Plan make_plan(plan::Plan draft, const plan::DesiredState& want,
                                     const plan::ClusterState& cluster, HookPhase phase) const;

 private:
  void read_config(const Object& document);

  Options options_;
  Objects documents_;
  plan::Settings remembered_;
  YamlReader read_yaml_;
  Config config_;
  bool has_hooks_ = false;
  Diagnostics problems_;
  Diagnostics warnings_;
};

}  // namespace davit::compat
