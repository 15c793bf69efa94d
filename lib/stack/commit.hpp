// Carries out the plan of a stack: a scheduler around deploy::run_app(). Each app is planned again at its turn, unless
// nothing can have changed for it.
#pragma once

#include "stack/plan.hpp"

namespace davit::stack {

struct AppOutcome {
  enum class State : std::uint8_t { not_started, done, failed };

  State state = State::not_started;     // An app with prunes still to do has not started.
  std::vector<deploy::Report> reports;  // Only the stack's own app has several.
  Diagnostics errors;
};

struct Outcome {
  std::vector<AppOutcome> apps;  // In the positions of the plan's.
  Diagnostics errors;            // Of the stack's records.
  bool is_cut_short = false;     // A signal has kept the stack's own record or Namespaces from going.
};

struct Progress {
  Listener out;
  std::function<void(const App&, const AppOutcome&)> on_ended;  // On the app's thread.
  std::function<void()> on_tick;                                // On the caller's.
};

// The plan has no errors, and is approved `by` an answer or a flag.
Outcome commit(const Plan& plan, plan::Approval::By by, const Progress& progress, const std::stop_token& stop);

}  // namespace davit::stack
