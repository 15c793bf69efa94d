// What every command that changes an app says: the plan, the question, progress and the last word.
#pragma once

#include <chrono>
#include <optional>
#include <ostream>
#include <string>

#include "args/command.hpp"
#include "deploy/commit.hpp"
#include "ui/console.hpp"
#include "ui/progress_display.hpp"

namespace davit::cli {

class DeployPrinter {
 public:
  DeployPrinter(const Arguments& arguments, Console& console) : arguments_(arguments), console_(console) {}

  deploy::Result run(kube::Client& client, observe::AppState app_state, const state::Task& task);

  // Says how it ended, and returns the exit code. The details go into `document`.
  int conclude(const deploy::Result& result, Json& document);

  [[nodiscard]] bool has_written() const { return has_written_; }
  // From here on, no question is asked.
  void assume_yes() { assumes_yes_ = true; }

 private:
  using Clock = std::chrono::steady_clock;

  void show(const plan::Plan& plan);
  void print_plan(std::ostream& out, const plan::Plan& plan, render::Style style) const;
  bool approve(const plan::Plan& plan);
  int conclude_preview(const plan::Plan& plan);
  [[nodiscard]] std::string title_of(const plan::Plan& plan) const;

  const Arguments& arguments_;
  Console& console_;
  std::string cluster_;
  std::optional<ProgressDisplay> progress_;
  Clock::time_point began_ = Clock::now();
  bool assumes_yes_ = arguments_.yes;
  bool has_written_ = false;
};

}  // namespace davit::cli
