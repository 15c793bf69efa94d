// All that a run is asked to do. A rollback, a look for drift and a saved plan are only other requests.
#pragma once

#include "checks/thresholds.hpp"
#include "plan/options.hpp"
#include "source/helm.hpp"
#include "state/revisions.hpp"
#include "state/saved_plan.hpp"

namespace davit::deploy {

enum class Logs : std::uint8_t { none, as_annotated, all };

// A chart, which is rendered once the app's state is known. Its objects then follow the other documents.
struct ChartRequest {
  std::shared_ptr<const source::Chart> chart;
  std::vector<std::string> regenerated;  // Each is KIND/NAME or KIND/NAME:FIELD, or empty for all.
  std::set<std::string> coming_apis;     // That the other apps of its stack will have brought.

  // Known once it is rendered.
  source::Release release;
  bool has_unstable_values = false;
};

struct Request : state::Input {
  std::string message;
  std::int64_t rollback_to = 0;
  std::optional<state::Expectation> expected;
  std::set<ObjectId> retained;  // Not pruned, although the documents lack them.
  plan::Limits limits;
  plan::Thresholds thresholds;
  Logs logs = Logs::as_annotated;
  bool assesses_impact = true;
  std::optional<ChartRequest> to_render;
  plan::Findings findings;  // About the documents, for the plan to report.
  plan::RestOfStack rest_of_stack;
  bool continues_revision = false;  // It finishes what the last one left out, and adds none.
};

}  // namespace davit::deploy
