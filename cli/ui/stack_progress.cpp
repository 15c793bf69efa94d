#include "ui/stack_progress.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "render/progress.hpp"

namespace davit::cli {

void StackProgress::print(const stack::App& app, const std::string& text) {
  console_.err() << console_.err_style()("[" + app.label + "] ", render::Colour::dim) + text;
  if (!is_live_) shown_ = Clock::now();
}

void StackProgress::take(const stack::App& app, const apply::Event& event) {
  using EventKind = apply::Event::Kind;
  running_.at(app.label).take(event);
  const std::string& ns = app.entry.app.ns;
  if (event.kind == EventKind::warning) {
    console_.warn(stack::labelled(app, {{.message = event.id.str(ns) + ": " + event.detail, .hint = event.hint}}));
  } else if (event.kind == EventKind::stuck) {
    console_.warn(stack::labelled(app, {{.message = event.detail, .hint = event.hint}}));
  } else if (event.kind == EventKind::failed ||
             (!is_live_ && event.kind != EventKind::started && event.kind != EventKind::settled)) {
    std::ostringstream line;
    render::print_event(line, event, ns, console_.err_style());
    print(app, line.str());
  }
}

void StackProgress::on(const stack::App& app, const deploy::Event& event) {
  if (std::holds_alternative<deploy::Tick>(event)) return;
  const std::scoped_lock lock(mutex_);
  if (const auto* step = std::get_if<apply::Event>(&event)) {
    take(app, *step);
  } else if (const auto* started = std::get_if<deploy::Started>(&event)) {
    running_.emplace(app.label, started->plan);
  } else if (std::holds_alternative<deploy::Finished>(event)) {
    running_.erase(app.label);
  } else if (const auto* notice = std::get_if<deploy::Notice>(&event)) {
    print(app, console_.err_style()(notice->text) + "\n");
  } else if (const auto* warning = std::get_if<deploy::Warning>(&event)) {
    console_.warn(stack::labelled(app, {warning->text}));
  } else if (const auto* line = std::get_if<status::LogLine>(&event)) {
    print(app, "logs     " + render::log_text(line->pod, line->container, line->text, console_.err_style()));
  }
}

void StackProgress::ended(const stack::App& app, const stack::AppOutcome& outcome) {
  const std::scoped_lock lock(mutex_);
  ended_.insert(app.label);
  const bool failed = outcome.state == stack::AppOutcome::State::failed;
  if (!failed && (outcome.reports.empty() || !outcome.reports.back().plan.writes())) return;
  const std::string summary = outcome.reports.empty()
                                  ? "nothing was changed"
                                  : apply::summary(outcome.reports.back().plan, outcome.reports.back().outcome);
  print(app,
        console_.err_style()(failed ? "failed   " : "done     ", failed ? render::Colour::red : render::Colour::green) +
            summary + "\n");
}

void StackProgress::tick(std::size_t total) {
  const std::scoped_lock lock(mutex_);
  // Some CI systems end a job that has been silent for a while.
  if (Clock::now() - shown_ <
      (is_live_ ? Duration(std::chrono::milliseconds(100)) : Duration(std::chrono::seconds(20))))
    return;
  shown_ = Clock::now();
  const Size size = Console::screen().value_or(Size{});
  const std::size_t most = std::max<std::size_t>(size.rows, 4) - 3;
  std::size_t width = 0;
  for (const std::string& label : running_ | std::views::keys) width = std::max(width, label.size());
  std::vector<std::string> lines{
      fmt::format("{}{} of {} ended", is_live_ ? "" : "still    ", ended_.size(), count_of(total, "app"))};
  std::size_t spare_lines = most - std::min(most, running_.size());
  for (const auto& [label, view] : running_ | std::views::take(most)) {
    const std::string brief = printable(view.brief());
    std::vector<std::string> parts = render::broken_to(brief, std::max(size.columns, width + 25) - width - 5);
    if (parts.empty() || parts.size() > spare_lines + 1) parts = {brief};
    spare_lines -= parts.size() - 1;
    for (std::size_t i = 0; i < parts.size(); ++i)
      lines.push_back(fmt::format("  {:<{}}  {}", i == 0 ? label : "", width, parts[i]));
  }
  if (running_.size() > most) lines.push_back(fmt::format("  and {} more", running_.size() - most));
  for (std::string& line : lines) line = cut_to(printable(line), std::max<std::size_t>(size.columns, 2) - 1);
  is_live_ ? console_.redraw(lines) : void(console_.err() << join(lines, "\n") + "\n");
}

kube::Client::Listeners StackProgress::listeners() {
  const auto locked = [this](kube::Client::Listener listener) -> kube::Client::Listener {
    return [this, listener = std::move(listener)](const std::string& text) {
      const std::scoped_lock lock(mutex_);
      listener(text);
    };
  };
  const auto warn = [this](const std::string& text) {
    if (global_.server_warnings && server_warnings_.insert(text).second)
      console_.warn(Diagnostic{"the server says: " + text});
  };
  const auto trace = [this](const std::string& text) {
    console_.err() << console_.err_style()("debug: " + text, render::Colour::dim) + "\n";
  };
  return {locked(warn), locked([this](const std::string& text) { console_.notice(text); }),
          global_.debug ? locked(trace) : nullptr};
}

}  // namespace davit::cli
