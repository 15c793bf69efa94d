#include "render/progress.hpp"

#include <ostream>

#include <fmt/core.h>

#include "base/text.hpp"
#include "render/plan_text.hpp"

namespace davit::render {
namespace {

using Kind = apply::Event::Kind;

std::pair<std::string_view, Colour> label_of(const apply::Event& event) {
  switch (event.kind) {
    case Kind::waiting: return {"waiting", Colour::dim};
    case Kind::substep: return {"step", Colour::yellow};
    case Kind::ready: return {"ready", Colour::green};
    case Kind::gone: return {"gone", Colour::red};
    case Kind::failed: return {"failed", Colour::red};
    default: return {event.lingers ? "deleting" : plan::name_of(event.action, /*done=*/true), colour_of(event.action)};
  }
}

}  // namespace

std::string event_text(const apply::Event& event, std::string_view usual_ns, Style style) {
  const std::string text = one_line(event.id.str(usual_ns) + (event.detail.empty() ? "" : ": " + event.detail));
  const auto [label, colour] = label_of(event);
  return fmt::format("{} {}\n", style(fmt::format("{:<8}", label), colour), style(text));
}

std::string log_text(const ObjectId& pod, const std::string& container, const std::string& text, Style style) {
  // Tabs are common in logs, and harmless.
  std::vector<std::string> cells = split(text, '\t');
  for (std::string& cell : cells) cell = style(cell);
  return style(container.empty() ? "" : fmt::format("{} > {} | ", pod.name, container), Colour::dim) +
         join(cells, "\t") + "\n";
}

}  // namespace davit::render
