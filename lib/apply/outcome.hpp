// What happens while a plan runs, and how it ended.
#pragma once

#include "apply/scheduler.hpp"
#include "plan/plan.hpp"

namespace davit::apply {

struct Event {
  enum class Kind : std::uint8_t {
    started,
    written,
    substep,  // `detail` says which has been done.
    waiting,  // `detail` says for what. Sent again whenever that changes.
    ready,
    gone,
    failed,
    warning,
    stuck,    // `detail` is the top of a chain of causes, and `hint` the rest. The wait goes on.
    settled,  // The step is over, and has succeeded.
  };

  Kind kind = Kind::written;
  plan::Action action = plan::Action::keep;  // What was done, which a late finding can change.
  ObjectId id;
  std::string detail;
  bool lingers = false;  // A delete was accepted, but the object is not gone yet.
  graph::Node step = 0;
  std::string hint;  // Of a warning, or of what is stuck.
};

using EventSink = std::function<void(const Event&)>;

struct StepResult {
  State state = State::blocked;
  plan::Action action = plan::Action::keep;
  bool lingers = false;                       // Deleted, but not seen to be gone.
  std::optional<plan::InventoryEntry> entry;  // If it was applied.
  bool hook_is_gone = false;
};

struct Outcome {
  std::vector<StepResult> steps;
  Diagnostics failures;
  bool would_recur = false;  // One of them is not cured by time.

  [[nodiscard]] bool complete() const;
};

// What the record should list after the run: nothing is struck off that may still be the app's.
plan::Inventory inventory_after(const plan::Plan& plan, const Outcome& outcome);

// "2 created, 1 updated, 31 unchanged", with what failed or was not started.
std::string summary(const plan::Plan& plan, const Outcome& outcome);

}  // namespace davit::apply
