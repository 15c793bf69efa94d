// Shows the apps of a stack as they run: a line for each on a terminal, and otherwise a line for each event. It is the
// one way to the console while their threads are running.
#pragma once

#include "render/live_view.hpp"
#include "stack/commit.hpp"
#include "ui/console.hpp"

namespace davit::cli {

class StackProgress {
 public:
  StackProgress(Console& console, const GlobalOptions& global) : console_(console), global_(global) {}

  stack::Listener listener() { return std::bind_front(&StackProgress::on, this); }
  void ended(const stack::App& app, const stack::AppOutcome& outcome);
  void tick(std::size_t total);
  kube::Client::Listeners listeners();

 private:
  using Clock = std::chrono::steady_clock;

  void on(const stack::App& app, const deploy::Event& event);
  void take(const stack::App& app, const apply::Event& event);
  void print(const stack::App& app, const std::string& text);

  Console& console_;
  const GlobalOptions& global_;
  std::mutex mutex_;
  std::map<std::string, render::LiveView> running_;  // By label.
  std::set<std::string> ended_;
  std::set<std::string> server_warnings_;
  bool is_live_ = Console::screen().has_value();
  Clock::time_point shown_ = Clock::now();
};

}  // namespace davit::cli
