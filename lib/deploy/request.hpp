// All that a run is asked to do. A rollback, a look for drift and a saved plan are only other requests.
#pragma once

#include "apply/limits.hpp"
#include "checks/thresholds.hpp"
#include "state/revisions.hpp"
#include "state/saved_plan.hpp"

namespace davit::deploy {

enum class Logs : std::uint8_t { none, as_annotated, all };

struct Request : state::Input {
  std::string message;
  std::int64_t rollback_to = 0;
  std::optional<state::Expectation> expected;
  std::set<ObjectId> retained;  // Not pruned, although the documents lack them.
  apply::Limits limits;
  checks::Thresholds thresholds;
  Logs logs = Logs::as_annotated;
  bool assesses_impact = true;
};

}  // namespace davit::deploy
