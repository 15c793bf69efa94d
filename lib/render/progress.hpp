// The events of a run as plain lines, one for each.
#pragma once

#include "apply/outcome.hpp"
#include "render/text.hpp"

namespace davit::render {

std::string event_text(const apply::Event& event, std::string_view usual_ns, Style style);

// "pod > container | text", with its newline. Without a container, only the text.
std::string log_text(const ObjectId& pod, const std::string& container, const std::string& text, Style style);

}  // namespace davit::render
