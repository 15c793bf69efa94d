// The plan: a value that says what will be done to each object, and in which order.
#pragma once

#include "diff/fields.hpp"
#include "graph/dag.hpp"
#include "plan/finding.hpp"
#include "plan/planned_object.hpp"
#include "plan/settings.hpp"

namespace davit::plan {

struct Apply {
  Action action = Action::create;  // Or update, replace, adopt or take_over.
  Validation validation = Validation::not_needed;
  std::vector<diff::Change> changes;
};

struct RunHook {
  Apply apply;
  Hook hook;  // With the one event that it runs for.
};

struct Await {};
struct Delete {};
struct Orphan {};

struct NoOp {
  Action action = Action::keep;       // Or skip or unknown; or update, if the step has only its substeps to do.
  std::vector<diff::Change> changes;  // That a skip leaves undone.
};

using Operation = std::variant<NoOp, Apply, RunHook, Await, Delete, Orphan>;

constexpr std::chrono::seconds first_status_period{10};

// What a step is given a bounded time to show, although it would count as ready without.
enum class GracePeriod : std::uint8_t {
  none,
  first_status,   // There is a sign of a controller.
  needed_status,  // Its CRD has conditions, and another step needs it ready.
  generated_token,
};

struct Step : PlannedObject {
  Operation operation;
  std::string note;   // Why it is orphaned, replaced or skipped, or cannot be judged yet.
  bool wait = false;  // Until it is ready, or gone.
  GracePeriod grace_period = GracePeriod::none;
  graph::Nodes controllers;  // The workloads of the plan that may report on it. No time runs out while one starts.

  [[nodiscard]] Action action() const;
  // That of a hook too. Null for any other operation.
  [[nodiscard]] const Apply* as_apply() const;
  [[nodiscard]] const std::vector<diff::Change>& changes() const;
  [[nodiscard]] Validation validation() const {
    return as_apply() != nullptr ? as_apply()->validation : Validation::not_needed;
  }
  [[nodiscard]] const Hook* running_hook() const {
    const auto* run = std::get_if<RunHook>(&operation);
    return run != nullptr ? &run->hook : nullptr;
  }
  // Whether the object is deleted with all that it owns, and made anew.
  [[nodiscard]] bool starts_anew() const { return action() == Action::replace && !upgrade.keeps_pods(); }
  [[nodiscard]] bool deletes() const { return std::holds_alternative<Delete>(operation); }
  // Nothing is lost with another tool's record, or with the ReplicaSets that a new Deployment has superseded.
  [[nodiscard]] bool prunes() const { return deletes() && !is_other_tools_record() && !upgrade.is_superseded; }
  [[nodiscard]] bool leaves() const { return deletes() || std::holds_alternative<Orphan>(operation); }
  [[nodiscard]] bool writes() const { return action() != Action::keep && action() != Action::skip; }
};

struct Plan {
  Options options;
  std::string app_id;
  Settings settings;
  Inventory inventory;  // What the record lists while the plan runs.
  HookPhase hook_phase = HookPhase::none;
  std::vector<Step> steps;
  graph::Dag order;                  // Node i is step i.
  std::vector<graph::Edge> dropped;  // Inferred edges that would have closed a cycle.
  Findings findings;
  bool is_first = false;  // It deploys an app that has no record yet.
  std::vector<PlannedObject>
      other_hooks;  // Of the manifests, but with no step: they are for deleting, testing and the like.

  [[nodiscard]] std::size_t count(Action action) const;
  [[nodiscard]] bool writes() const;
  // The step that creates or deletes the Namespace of the app's record.
  [[nodiscard]] std::optional<graph::Node> record_namespace_step() const;
};

// Whether someone who approved one plan has approved the other.
bool same_changes(const Plan& a, const Plan& b);

// "2 to create, 1 to update, 31 unchanged".
std::string summary(const Plan& plan);
std::string summary(const std::map<Action, std::size_t>& counts);

// A step that is only to be shown, and a plan of such steps, in their order.
Step step_to_show(Object object, Action action, std::vector<diff::Change> changes);
Plan plan_to_show(Options options, std::vector<Step> steps);

}  // namespace davit::plan
