// A draft: what would be done with each object, judged from its metadata, before any dry run and in no order.
#pragma once

#include "plan/finding.hpp"
#include "plan/planned_object.hpp"
#include "plan/settings.hpp"

namespace davit::plan {

struct Candidate : PlannedObject {
  Action action = Action::keep;  // For one that leaves the app it is remove, even if it has a reason to be kept.
  std::string note;
  bool needs_dry_run = false;
  bool dry_run_impossible = false;       // Until earlier steps are done. The note says why.
  bool changes_claim_templates = false;  // Its dry run has passed only with those as they are.

  [[nodiscard]] bool leaves() const { return action == Action::remove; }
  [[nodiscard]] bool deletes() const { return leaves() && policy.keep_reason.empty(); }
  [[nodiscard]] bool writes() const { return action != Action::keep && action != Action::skip; }
};

struct Draft {
  Options options;
  Settings settings;
  Discovery discovery;
  std::set<ObjectId> skipped;
  std::vector<Candidate> candidates;       // One for each manifest of a deploy, then those that leave.
  std::vector<PlannedObject> other_hooks;  // Hooks for deleting, testing and the like, which have no part in a deploy.
  Inventory inventory;
  HookPhase hook_phase = HookPhase::none;  // Whose hooks run.
  Findings findings;
  std::map<ObjectId, long long> hook_weights;  // See DesiredState.

  [[nodiscard]] bool is_record_namespace(const PlannedObject& planned) const {
    return options.app.has_record() && planned.object.is(kinds::name_space) && planned.id().name == options.app.ns;
  }
};

}  // namespace davit::plan
