// All that a run is asked to do. A rollback, a look for drift and a saved plan are only other requests.
#pragma once

#include <variant>

#include "deploy/sources.hpp"
#include "observe/app_state.hpp"
#include "plan/approval.hpp"
#include "plan/prune_stages.hpp"
#include "state/stored_input.hpp"

namespace davit::deploy {

enum class Logs : std::uint8_t { none, as_annotated, all };

// The hooks for a delete or a test, which the app's last revision has.
struct StoredHooks {};

// Documents that are final: those of a revision or a saved plan, or davit's own.
struct Documents {
  Objects objects;
  std::optional<state::RenderedChart> chart;
};

using Source = std::variant<StoredHooks, Documents, Sources>;

struct Request {
  plan::Options options;
  Source source;
  std::optional<plan::Approval> approval;
  Logs logs = Logs::as_annotated;
  std::int64_t rollback_to = 0;
  std::set<ObjectId> retained;  // Not pruned, although the documents lack them.
  plan::RestOfStack rest_of_stack;
  std::function<kube::WriteGate(plan::PruneStage)> prune_gate;  // For the option `prunes_last`.
  // The app whose chart's release this one goes on with, when an entry of a stack has been renamed.
  std::optional<observe::AppState> predecessor;
  bool assesses_impact = true;
  bool continues_revision = false;  // The run finishes what the last revision left out, and adds none.
};

}  // namespace davit::deploy
