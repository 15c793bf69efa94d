// A stack's record during a run: its lock, its members, its revisions, and the copies of what deleted apps had stored.
#pragma once

#include "stack/commit.hpp"
#include "stack/held_record.hpp"

namespace davit::stack {

class OpenRecord {
 public:
  // `position` is among the plan's records. `on_lost` is called, on any thread, if another run may have taken the lock.
  OpenRecord(const Plan& plan, std::size_t position, std::function<void()> on_lost)
      : plan_(plan), position_(position), on_lost_(std::move(on_lost)) {}

  [[nodiscard]] bool is_held() const { return held_.has_value(); }

  // Takes the lock, and enters the coming members beside those that there are, so that a run which is killed loses
  // track of none. Begins the revision of the connection's target, if one is due.
  void open(std::size_t connection);

  // For another run of the stack's own app, which takes the lock itself.
  void let_go();

  // Before the app is deleted. Returns a warning if the caller may not store the copies; throws if anything else fails.
  [[nodiscard]] Diagnostics keep_copies_of(const App& app) const;

  // Writes the members as the run has left them, and gives up the lock. Returns whether they are those that were
  // planned.
  bool close(const Outcome& outcome, bool ends_revisions, bool is_interrupted);

  // For a run that has deleted Namespaces since close().
  void end_revisions(const Outcome& outcome, bool is_interrupted);

  std::mutex mutex;  // For all of the above, since targets that share a record run side by side.

 private:
  [[nodiscard]] const App& own_app() const { return plan_.apps[plan_.records[position_].own_app.value_or(0)]; }
  void take_lock(const HeldRecord::Edit& edit);
  void finish_moves(std::size_t giver, const Outcome& outcome) const;
  void enter_outcomes(state::Record& stored, const Outcome& outcome) const;
  void unlock(const HeldRecord::Edit& edit, const Outcome* outcome, bool is_interrupted);

  const Plan& plan_;
  std::size_t position_;
  std::function<void()> on_lost_;
  std::optional<HeldRecord> held_;
  std::vector<std::size_t> revising_;  // The connections whose revisions are running.
};

}  // namespace davit::stack
