#include "ui/progress_display.hpp"

#include "base/text.hpp"
#include "render/progress.hpp"

namespace davit::cli {

void ProgressLines::print(const apply::Event& event, const std::string& usual_ns, const std::string& label) {
  using EventKind = apply::Event::Kind;
  if (event.kind == EventKind::warning || event.kind == EventKind::stuck) {
    const std::string object = event.kind == EventKind::warning ? event.id.str(usual_ns) : "";
    console_.warn(Diagnostic{.message = join_filled({label, object, event.detail}, ": "), .hint = event.hint});
  } else if (event.kind == EventKind::failed ||
             (!is_live_ && event.kind != EventKind::started && event.kind != EventKind::settled)) {
    print(render::event_text(event, usual_ns, console_.err_style()), label);
  }
}

void ProgressLines::print(const status::LogLine& line, const std::string& label) {
  print("logs     " + render::log_text(line.pod, line.container, line.text, console_.err_style()), label);
}

void ProgressLines::print(const std::string& styled_lines, const std::string& label) {
  console_.err() << (label.empty() ? "" : console_.err_style()("[" + label + "] ", render::Colour::dim)) + styled_lines;
  if (!is_live_) shown_ = std::chrono::steady_clock::now();
}

bool ProgressLines::is_due() {
  // Some CI systems end a job that has been silent for a while.
  const Duration interval = is_live_ ? std::chrono::milliseconds(100) : std::chrono::seconds(20);
  const auto now = std::chrono::steady_clock::now();
  if (now - shown_ < interval) return false;
  shown_ = now;
  return true;
}

void ProgressDisplay::take(const apply::Event& event) {
  view_.take(event);
  lines_.print(event, view_.usual_ns());
}

void ProgressDisplay::tick() {
  if (!lines_.is_due()) return;
  const Duration elapsed = std::chrono::steady_clock::now() - began_;
  if (lines_.is_live()) {
    const Size size = Console::screen().value_or(Size{});
    console_.redraw(view_.frame(elapsed, size.columns, size.rows, console_.err_style()));
  } else {
    console_.err() << console_.err_style()(view_.heartbeat(elapsed), render::Colour::dim) + "\n";
  }
}

}  // namespace davit::cli
