// What the user asks for: the manifests, each with its policy.
#pragma once

#include "plan/cluster_state.hpp"
#include "plan/finding.hpp"
#include "plan/policy.hpp"
#include "plan/settings.hpp"

namespace davit::plan {

// A hook that is for several events of one phase runs for each.
struct LaterRun {
  Hook hook;
  std::optional<Object> manifest;  // If another document of the same name defines it.
};

struct Desired {
  Object manifest;
  Policy policy;
  bool invalid = false;  // It has an error that makes a dry run pointless.
  std::vector<LaterRun> later_runs;
};

struct DesiredState {
  Options options;
  Settings settings;
  std::vector<Desired> objects;
  Findings findings;

  Discovery discovery;                                 // The cluster's kinds, and those that the manifests define.
  std::set<ObjectId> skipped;                          // In the manifests but not served: neither applied nor pruned.
  std::set<ObjectId> retained;                         // In the inventory only, and not to be pruned.
  std::map<ObjectId, Policy> leaving;                  // Of the live objects that may go.
  std::map<ObjectId, std::vector<std::string>> unset;  // Annotations that --sa-annotation removes.
  HookPhase hook_phase = HookPhase::none;
  std::map<ObjectId, long long>
      hook_weights;  // Of ordinary objects that are also hooks, and so come as early as those.

  [[nodiscard]] Objects manifests() const;
};

// The namespace that an object goes into, given the one in its manifest. Empty when --map-ns has no entry for it.
std::string destination(const Options& options, const std::string& written);

// Gives each manifest its namespace, normalizes it, merges duplicates, sets aside what is not served, and applies the
// settings.
DesiredState fit_to_cluster(DesiredState want, const Discovery& served);

// Applies the options' edits to the remembered settings, and the result to the manifests.
void apply_settings(DesiredState& want);
// The part of that which gives the accounts among the manifests their remembered annotations.
void annotate_own_accounts(DesiredState& want);

// Takes out the objects that are only to be created, unless they are known to be missing.
void drop_existing(DesiredState& want, const ClusterState& cluster);

}  // namespace davit::plan
