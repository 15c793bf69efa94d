// Shows the apps of a stack as they run: a line for each on a terminal, and otherwise a line for each event.
#pragma once

#include "stack/commit.hpp"
#include "ui/progress_display.hpp"

namespace davit::cli {

class StackProgress {
 public:
  explicit StackProgress(Console& console) : console_(console), lines_(console) {}

  stack::Listener listener() { return std::bind_front(&StackProgress::on, this); }
  void ended(const stack::App& app, const stack::AppOutcome& outcome);
  void tick(std::size_t total);

 private:
  void on(const stack::App& app, const deploy::Event& event);

  Console& console_;
  ProgressLines lines_;
  std::map<std::string, render::LiveView> running_;  // By label.
  std::set<std::string> ended_;
};

}  // namespace davit::cli
