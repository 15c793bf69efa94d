#include "ui/progress_display.hpp"

#include "render/progress.hpp"

namespace davit::cli {
namespace {

constexpr auto frame_interval = std::chrono::milliseconds(100);
// Some CI systems end a job that has been silent for a while.
constexpr auto heartbeat_interval = std::chrono::seconds(20);

}  // namespace

ProgressDisplay::ProgressDisplay(const plan::Plan& plan, Console& console)
    : console_(console), view_(plan), usual_ns_(plan.options.implied_ns()) {}

void ProgressDisplay::take(const apply::Event& event) {
  using EventKind = apply::Event::Kind;
  view_.take(event);
  if (event.kind == EventKind::warning) {
    console_.warn(Diagnostic{.message = event.id.str(usual_ns_) + ": " + event.detail, .hint = event.hint});
  } else if (event.kind == EventKind::stuck) {
    console_.warn(Diagnostic{.message = event.detail, .hint = event.hint});
  } else if (event.kind == EventKind::failed ||
             (!is_live_ && event.kind != EventKind::started && event.kind != EventKind::settled)) {
    render::print_event(console_.err(), event, usual_ns_, console_.err_style());
    if (!is_live_) shown_ = Clock::now();
  }
}

void ProgressDisplay::tick() {
  const Clock::time_point now = Clock::now();
  if (now - shown_ < (is_live_ ? Duration(frame_interval) : Duration(heartbeat_interval))) return;
  shown_ = now;
  if (is_live_) {
    const Size size = Console::screen().value_or(Size{});
    console_.redraw(view_.frame(now - began_, size.columns, size.rows, console_.err_style()));
  } else {
    console_.err() << console_.err_style()(view_.heartbeat(now - began_), render::Colour::dim) + "\n";
  }
}

}  // namespace davit::cli
