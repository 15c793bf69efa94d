// Shows a run as it goes: a live view on a terminal, and otherwise a line for each event.
#pragma once

#include "render/live_view.hpp"
#include "status/logs.hpp"
#include "ui/console.hpp"

namespace davit::cli {

// The lines of one app's run, or of a stack's. `label` names an app of a stack.
class ProgressLines {
 public:
  explicit ProgressLines(Console& console) : console_(console) {}

  void print(const apply::Event& event, const std::string& usual_ns, const std::string& label = "");
  void print(const status::LogLine& line, const std::string& label = "");
  void print(const std::string& styled_lines, const std::string& label);

  [[nodiscard]] bool is_live() const { return is_live_; }
  // Whether it is time to redraw the live view or, without one, to say that the run goes on. Then that counts as done.
  bool is_due();

 private:
  Console& console_;
  bool is_live_ = Console::screen().has_value();
  std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
};

// The plan must outlive it.
class ProgressDisplay {
 public:
  ProgressDisplay(const plan::Plan& plan, Console& console) : console_(console), lines_(console), view_(plan) {}

  void take(const apply::Event& event);
  void tick();

 private:
  Console& console_;
  ProgressLines lines_;
  render::LiveView view_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

}  // namespace davit::cli
