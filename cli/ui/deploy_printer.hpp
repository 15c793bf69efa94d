// What every command that changes an app prints: the plan, the question, progress and the summary.
#pragma once

#include "deploy/run.hpp"
#include "render/plan_text.hpp"
#include "ui/progress_display.hpp"

namespace davit::cli {

// How many unchanged lines to show around a changed one.
std::size_t context_of(const DisplayOptions& options);

class DeployPrinter : public deploy::Reporter {
 public:
  DeployPrinter(const DisplayOptions& options, Console& console) : options_(options), console_(console) {}

  void on(const AppName& app, const deploy::Event& event) override;
  // A deploy::Confirm.
  bool confirm(const plan::Plan& plan, bool input_is_taken);
  // With its title.
  void print_plan(std::ostream& out, const plan::Plan& plan, render::Style style) const;

  [[nodiscard]] std::string title_of(const plan::Plan& plan) const;
  [[nodiscard]] bool has_written() const { return has_written_; }

  std::string place;    // For the title of a plan, such as "on prod".
  std::string subject;  // For the title, if that is not the app.
  bool asks = true;

 private:
  using Clock = std::chrono::steady_clock;

  void print(const deploy::Planned& event);
  void print(const deploy::Refused& event);
  void print(const deploy::Ended& event);
  void print(const deploy::Writing& event);
  void print(const status::LogLine& line) { ProgressLines(console_).print(line); }
  void print(const deploy::Notice& event) { console_.notice(event.text); }
  void print(const deploy::Warning& event) { console_.warn(event.text); }
  void print(const deploy::Started& event) { progress_ = std::make_unique<ProgressDisplay>(event.plan, console_); }
  void print(const apply::Event& event) { progress_->take(event); }
  void print(deploy::Tick /*event*/) { progress_->tick(); }
  void print(deploy::Finished /*event*/) { progress_.reset(); }

  [[nodiscard]] render::PlanLayout layout() const;

  DisplayOptions options_;
  Console& console_;
  std::unique_ptr<ProgressDisplay> progress_;
  Clock::time_point began_ = Clock::now();
  bool has_written_ = false;
  bool is_rolling_back_ = false;
};

}  // namespace davit::cli
