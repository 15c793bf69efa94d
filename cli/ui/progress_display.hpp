// Shows a run as it goes: a live view on a terminal, and otherwise a line for each event.
#pragma once

#include "render/live_view.hpp"
#include "ui/console.hpp"

namespace davit::cli {

// The plan must outlive it.
class ProgressDisplay {
 public:
  ProgressDisplay(const plan::Plan& plan, Console& console);

  void take(const apply::Event& event);
  void tick();

 private:
  using Clock = std::chrono::steady_clock;

  Console& console_;
  render::LiveView view_;
  std::string usual_ns_;
  bool is_live_ = Console::screen().has_value();
  Clock::time_point began_ = Clock::now();
  Clock::time_point shown_ = began_;
};

}  // namespace davit::cli
