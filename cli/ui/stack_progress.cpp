#include "ui/stack_progress.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "stack/targets.hpp"

namespace davit::cli {

void StackProgress::on(const stack::App& app, const deploy::Event& event) {
  if (std::holds_alternative<deploy::Tick>(event)) return;
  const std::scoped_lock lock(console_.mutex);
  if (const auto* step = std::get_if<apply::Event>(&event)) {
    render::LiveView& view = running_.at(app.label);
    view.take(*step);
    lines_.print(*step, view.usual_ns(), app.label);
  } else if (const auto* started = std::get_if<deploy::Started>(&event)) {
    running_.emplace(app.label, started->plan);
  } else if (std::holds_alternative<deploy::Finished>(event)) {
    running_.erase(app.label);
  } else if (const auto* notice = std::get_if<deploy::Notice>(&event)) {
    lines_.print(console_.err_style()(notice->text) + "\n",
                 app.role == stack::App::Role::namespaces ? stack::label_of(app.entry.target, "stack") : app.label);
  } else if (const auto* warning = std::get_if<deploy::Warning>(&event)) {
    console_.warn(stack::labelled(app, {warning->text}));
  } else if (const auto* line = std::get_if<status::LogLine>(&event)) {
    lines_.print(*line, app.label);
  }
}

void StackProgress::ended(const stack::App& app, const stack::AppOutcome& outcome) {
  const std::scoped_lock lock(console_.mutex);
  ended_.insert(app.label);
  const bool failed = outcome.state == stack::AppOutcome::State::failed;
  if (!failed && (outcome.reports.empty() || !outcome.reports.back().plan.writes())) return;
  const std::string summary = outcome.reports.empty()
                                  ? "nothing was changed"
                                  : apply::summary(outcome.reports.back().plan, outcome.reports.back().outcome);
  const render::Colour colour = failed ? render::Colour::red : render::Colour::green;
  const char* unfailed = outcome.state == stack::AppOutcome::State::done ? "done     " : "stopped  ";
  lines_.print(console_.err_style()(failed ? "failed   " : unfailed, colour) + summary + "\n", app.label);
}

void StackProgress::tick(std::size_t total) {
  const std::scoped_lock lock(console_.mutex);
  if (!lines_.is_due()) return;
  const Size size = Console::screen().value_or(Size{});
  const std::size_t most = std::max<std::size_t>(size.rows, 4) - 3;
  std::size_t width = 0;
  for (const std::string& label : running_ | std::views::keys) width = std::max(width, label.size());
  std::vector<std::string> lines{
      fmt::format("{}{} of {} ended", lines_.is_live() ? "" : "still    ", ended_.size(), count_of(total, "app"))};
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
  lines_.is_live() ? console_.redraw(lines) : void(console_.err() << join(lines, "\n") + "\n");
}

}  // namespace davit::cli
