// Plans, outcomes, graphs and diagnostics as JSON. Scripts rely on these keys; docs/ci.md lists them.
#pragma once

#include "apply/outcome.hpp"

namespace davit::render {

// `changes`, `findings` and `summary`. With an outcome, each change also has its `result`.
Json plan_json(const plan::Plan& plan, const apply::Outcome* outcome);

// `nodes` and `edges`. With `focus`, only the edges of that step, and their ends.
Json graph_json(const plan::Plan& plan, std::optional<graph::Node> focus);

Json findings_json(const plan::Findings& findings);
Json identity_json(const ObjectId& id);
Json diagnostic_json(const Diagnostic& diagnostic);
Json diagnostics_json(const Diagnostics& diagnostics);

}  // namespace davit::render
