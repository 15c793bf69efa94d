#include "render/live_view.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "render/order_text.hpp"
#include "render/plan_text.hpp"

namespace davit::render {
namespace {

constexpr std::size_t most_rows = 12;

std::string whole_seconds(Duration elapsed) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(elapsed).count();
  return seconds < 60 ? fmt::format("{}s", seconds) : fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
}

}  // namespace

LiveView::LiveView(const plan::Plan& plan) : plan_(plan), ns_(plan.options.implied_ns()), started_(plan.steps.size()) {
  for (graph::Node node = 0; node < plan.steps.size(); ++node) total_ += counts(node) ? 1 : 0;
}

void LiveView::take(const apply::Event& event) {
  using EventKind = apply::Event::Kind;
  started_[event.step] = true;
  if (!counts(event.step) || event.kind == EventKind::warning || event.kind == EventKind::stuck) return;
  writing_.erase(event.step);
  if (event.kind == EventKind::started && plan_.steps[event.step].writes()) {
    writing_.insert(event.step);
  } else if (event.kind == EventKind::settled || event.kind == EventKind::failed) {
    waiting_.erase(event.step);
    ++(event.kind == EventKind::failed ? failed_ : done_);
  } else {
    waiting_[event.step] = event.kind == EventKind::waiting ? event.detail : "";
  }
}

LiveView::Row LiveView::row_in_flight(graph::Node node) const {
  const plan::Step& step = plan_.steps[node];
  const auto waiting = waiting_.find(node);
  if (waiting == waiting_.end()) {
    return {std::string(plan::name_of(step.action())), colour_of(step.action()), step.id().str(ns_)};
  }
  const char* usual = step.leaves() ? "until it is gone" : "until it is ready";
  return {"waiting", Colour::cyan, step.id().str(ns_), waiting->second.empty() ? usual : waiting->second};
}

void LiveView::add_blocked(std::vector<Row>& rows, graph::Node by, graph::Node from, std::size_t most,
                           std::set<graph::Node>& listed) const {
  for (const std::size_t index : plan_.order.out_of(from)) {
    const graph::Edge& edge = plan_.order.edges()[index];
    if (rows.size() >= most) return;
    if (from == by && edge.need != graph::Need::settled) continue;
    if (plan_.order.is_junction(edge.to)) {
      add_blocked(rows, by, edge.to, most, listed);
    } else if (!started_[edge.to] && plan_.steps[edge.to].writes() && listed.insert(edge.to).second) {
      rows.push_back({"next", Colour::dim, plan_.steps[edge.to].id().str(ns_),
                      "after " + plan_.steps[by].id().str(ns_) + condition(plan_.steps[by], graph::Need::settled)});
    }
  }
}

std::vector<std::string> LiveView::frame(Duration elapsed, std::size_t width, std::size_t height, Style style) const {
  const std::size_t room = std::max<std::size_t>(width, 2) - 1;
  const std::size_t most = std::min(most_rows, std::max<std::size_t>(height, 3) - 3);
  const std::string numbers = fmt::format(
      "{}/{}{}  {}", done_, total_, failed_ > 0 ? fmt::format(", {} failed", failed_) : "", whole_seconds(elapsed));
  const std::size_t bar = std::min<std::size_t>(40, room / 2);
  const std::size_t filled = bar * done_ / std::max<std::size_t>(total_, 1);
  std::vector<std::string> lines{
      style(cut_to(fmt::format("[{:#<{}}{:.<{}}] {}", "", filled, "", bar - filled, numbers), room), Colour::bold)};

  std::vector<Row> rows;
  for (auto each = waiting_.begin(); each != waiting_.end() && rows.size() < most; ++each) {
    rows.push_back(row_in_flight(each->first));
  }
  for (auto each = writing_.begin(); each != writing_.end() && rows.size() < most; ++each) {
    rows.push_back(row_in_flight(*each));
  }
  const std::size_t hidden = waiting_.size() + writing_.size() - rows.size();
  std::set<graph::Node> listed;
  for (const auto& [node, detail] : waiting_) add_blocked(rows, node, node, most, listed);

  std::size_t name_width = 0;
  for (const Row& row : rows) name_width = std::min(std::max(name_width, row.name.size()), room / 2);
  std::size_t spare_lines = std::max<std::size_t>(height, 3) - 3 - rows.size();
  for (const Row& row : rows) {
    constexpr std::size_t indent = 4;
    const std::string label = cut_to(fmt::format("  {:<9} ", row.label), room);
    const std::string detail = printable(one_line(row.detail));
    // A reason that does not fit beside the name goes below it, as long as the screen has lines left.
    std::vector<std::string> below;
    if (row.colour != Colour::dim && label.size() + name_width + 2 + detail.size() > room && room > 4 * indent)
      below = broken_to(detail, room - indent);
    if (below.size() > spare_lines) below.clear();
    spare_lines -= below.size();
    const std::string text = fmt::format("{:<{}}  {}", cut_to(printable(one_line(row.name)), name_width), name_width,
                                         below.empty() ? detail : "");
    lines.push_back(style(label, row.colour) + style(cut_to(trim(text), room - label.size()),
                                                     row.colour == Colour::dim ? Colour::dim : Colour::none));
    for (const std::string& each : below) lines.push_back(std::string(indent, ' ') + each);
  }
  if (hidden > 0) lines.push_back(style(cut_to(fmt::format("  and {} more in flight", hidden), room), Colour::dim));
  return lines;
}

std::vector<std::string> LiveView::names_in_flight() const {
  std::vector<std::string> names;
  names.reserve(waiting_.size() + writing_.size());
  for (const auto& [node, detail] : waiting_) {
    names.push_back(plan_.steps[node].id().str(ns_) + (detail.empty() ? "" : " (" + detail + ")"));
  }
  for (const graph::Node node : writing_) names.push_back(plan_.steps[node].id().str(ns_));
  return names;
}

std::string LiveView::brief() const {
  return one_line(fmt::format("{}/{}  {}", done_, total_, some_of(names_in_flight(), 1)));
}

std::string LiveView::heartbeat(Duration elapsed) const {
  return one_line(fmt::format("still    {} of {} done after {}; waiting for {}", done_, total_, whole_seconds(elapsed),
                              some_of(names_in_flight(), 3)));
}

}  // namespace davit::render
