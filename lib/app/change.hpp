// A whole deploy or delete: plan, ask, lock, execute, record.
#pragma once

#include <functional>

#include "app/execute.hpp"
#include "app/logs.hpp"
#include "app/planning.hpp"
#include "plan/plan.hpp"

namespace davit::app {

// How the run talks to whoever started it.
struct Dialogue {
  std::function<void(const plan::Plan&)> show;
  // Throws if the plan is not approved. Returns whether someone was asked, during which the cluster may have changed.
  std::function<bool(const plan::Plan&)> approve;
  // While it is writing, an interruption should wait for the run to stop by itself.
  std::function<void(bool)> writing;
  std::function<bool()> interrupted;
  std::function<void(const std::string&)> notice;
  std::function<void(const Diagnostic&)> warn;
  std::function<void(const plan::Plan&)> begin;  // The plan outlives the events.
  rollout::EventSink on_event;
  std::function<void()> on_tick;
  std::function<void()> end;
  std::function<void(LogLine)> on_log;  // If set, gets the logs that pods ask to have shown.
  bool all_logs = false;
};

struct Result {
  plan::Plan plan;
  rollout::Outcome outcome;
  bool app_existed = false;
  std::optional<Record> record;  // As the run left it.
};

// Throws the plan's problems, if it has any, before anything is written. With `options.preview` it only shows it.
// `situation` is the survey to start from.
Result change(kube::Client& client, Situation situation, const Task& task, const Limits& limits,
              const Dialogue& dialogue);

}  // namespace davit::app
