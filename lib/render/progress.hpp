// The events of a run as plain lines, one for each.
#pragma once

#include <iosfwd>

#include "render/text.hpp"
#include "rollout/outcome.hpp"

namespace davit::render {

void print_event(std::ostream& out, const rollout::Event& event, std::string_view usual_ns, Style style);

}  // namespace davit::render
