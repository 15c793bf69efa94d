// What the user asks for: the manifests, each with its policy.
#pragma once

#include "plan/finding.hpp"
#include "plan/policy.hpp"
#include "plan/settings.hpp"

namespace davit::plan {

struct Desired {
  Object manifest;
  Policy policy;
  bool invalid = false;  // It has an error that makes a dry run pointless.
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

  [[nodiscard]] Objects manifests() const;
};

// Gives each manifest its namespace, normalizes it, merges duplicates, sets aside what is not served, and applies the
// settings.
DesiredState fit_to_cluster(DesiredState want, const Discovery& served);

// Applies the options' edits to the remembered settings, and the result to the manifests.
void apply_settings(DesiredState& want);

}  // namespace davit::plan
