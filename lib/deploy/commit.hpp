// A whole deploy or delete: plan, ask, lock, execute, record.
#pragma once

#include <functional>

#include "apply/limits.hpp"
#include "apply/outcome.hpp"
#include "observe/app_state.hpp"
#include "plan/plan.hpp"
#include "state/stored_input.hpp"
#include "status/logs.hpp"

namespace davit::deploy {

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
  apply::EventSink on_event;
  std::function<void()> on_tick;
  std::function<void()> end;
  std::function<void(status::LogLine)> on_log;  // If set, gets the logs that pods ask to have shown.
  bool all_logs = false;
};

struct Result {
  plan::Plan plan;
  apply::Outcome outcome;
  bool app_existed = false;
  std::optional<state::Record> record;  // As the run left it.
};

// Throws the plan's problems, if it has any, before anything is written. With `options.preview` it only shows it.
// `app_state` is the survey to start from.
Result change(kube::Client& client, observe::AppState app_state, const state::Task& task, const apply::Limits& limits,
              const Dialogue& dialogue);

}  // namespace davit::deploy
