// Carries out the plan of a stack. Each app is planned again at its turn, unless nothing can have changed for it.
#pragma once

#include "stack/plan.hpp"

namespace davit::stack {

struct AppOutcome {
  enum class State : std::uint8_t { not_started, done, failed };
  State state = State::not_started;
  std::vector<deploy::Result> runs;  // Its own, and that of its late prunes.
  Diagnostics errors;
  std::optional<deploy::Result> rollback;
  std::int64_t rolled_back_to = 0;
  std::string chart_notes;
};

struct Outcome {
  std::vector<AppOutcome> apps;  // In the positions of the plan's.
  Diagnostics errors;            // Of the stack's records.
};

struct Progress {
  Reporter& out;
  std::function<void(const App&, const AppOutcome&)> on_ended;  // On the app's thread.
  std::function<void()> on_tick;                                // On the caller's.
};

// The plan has no errors. `was_asked` if it has been waiting for an answer.
Outcome commit(Plan& plan, bool was_asked, const Progress& progress, const std::stop_token& stop);

}  // namespace davit::stack
