#include "render/progress.hpp"

#include <ostream>

#include <fmt/core.h>

#include "render/plan_text.hpp"

namespace davit::render {
namespace {

using Kind = rollout::Event::Kind;

std::pair<std::string_view, Colour> label_of(const rollout::Event& event) {
  switch (event.kind) {
    case Kind::waiting: return {"waiting", Colour::dim};
    case Kind::ready: return {"ready", Colour::green};
    case Kind::gone: return {"gone", Colour::red};
    case Kind::failed: return {"failed", Colour::red};
    default: return {event.lingers ? "deleting" : plan::name_of(event.action, /*done=*/true), colour_of(event.action)};
  }
}

}  // namespace

void print_event(std::ostream& out, const rollout::Event& event, std::string_view usual_ns, Style style) {
  const std::string text = one_line(event.id.str(usual_ns) + (event.detail.empty() ? "" : ": " + event.detail));
  if (event.kind == Kind::warning) {
    print_warning(out, {text}, style);
    return;
  }
  const auto [label, colour] = label_of(event);
  out << fmt::format("{} {}\n", style(fmt::format("{:<8}", label), colour), style(text));
}

}  // namespace davit::render
