// A whole deploy or delete: plan, ask, lock, execute, record.
#pragma once

#include <functional>

#include "app/execute.hpp"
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
  rollout::EventSink on_event;
};

struct Result {
  plan::Plan plan;
  rollout::Outcome outcome;
  bool app_existed = false;
};

// Throws the plan's problems, if it has any, before anything is written. With `options.preview` it only shows it.
Result change(kube::Client& client, const plan::Options& options, const Objects& documents, const Limits& limits,
              const Dialogue& dialogue);

}  // namespace davit::app
