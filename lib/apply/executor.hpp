// Runs a plan: starts each step as the scheduler frees it, writes, waits, and reports.
#pragma once

#include "apply/outcome.hpp"
#include "kube/client.hpp"
#include "plan/prune_stages.hpp"

namespace davit::apply {

struct Callbacks {
  EventSink on_event;
  std::function<void()> on_tick;  // At least ten times a second.

  // Asked before every write. Once it says never, no step starts and no wait goes on.
  std::function<kube::WriteGate()> gate;
  // With `prunes_last`: asked, while nothing else is left to do, until it lets that stage start or says never.
  std::function<kube::WriteGate(plan::PruneStage)> prune_gate;
  // All the hooks of an event have succeeded, and what follows them has not started. It may block.
  std::function<void(const plan::Hook::Event&)> on_hooks_ended = [](const plan::Hook::Event&) {};
};

// The Namespace for the record, if that had to be created first.
struct Made {
  graph::Node step = 0;
  Object object;
};

// A failure stops only what depends on it.
Outcome execute(kube::Client& client, const plan::Plan& plan, const Discovery& discovery, const plan::Limits& limits,
                const Callbacks& callbacks, const std::optional<Made>& made = std::nullopt);

}  // namespace davit::apply
