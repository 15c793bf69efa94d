// The deletes of a deploy that wait for the other apps of its stack. The app's own order holds among them.
#pragma once

#include "plan/plan.hpp"

namespace davit::plan {

enum class PruneStage : std::uint8_t {
  resources,  // Custom resources, and what has to go before them. Their controllers and accounts are still there.
  rest,
};

// It has no empty stage. A delete that one of the app's other steps waits for is in none.
std::map<PruneStage, graph::Nodes> prune_stages(const Plan& plan);

}  // namespace davit::plan
