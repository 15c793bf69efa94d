#include "render/plan_text.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "render/step_details.hpp"

namespace davit::render {
namespace {

using plan::Action;

using plan::Step;

constexpr std::string_view detail_indent = "               ";
constexpr std::size_t brief_lines = 8;
constexpr std::size_t widest_name_column = 44;
constexpr std::size_t most_unfolded = 30;

char sign_of(Action action) {
  switch (action) {
    case Action::create: return '+';
    case Action::update: return '~';
    case Action::replace: return '!';
    case Action::remove: return '-';
    case Action::await:
    case Action::unknown: return '?';
    default: return '=';
  }
}

std::string lead_of(Action action, Style style) {
  return "  " + style(fmt::format("{} {:<8} ", sign_of(action), plan::name_of(action)), colour_of(action));
}

class PlanPrinter {
 public:
  PlanPrinter(std::ostream& out, const plan::Plan& plan, const PlanLayout& layout, Style style)
      : out_(out), plan_(plan), layout_(layout), style_(style), ns_(plan.options.implied_ns()) {}

  void print() {
    std::vector<graph::Node> nodes = steps_to_show(plan_);
    const bool any = !nodes.empty();
    std::map<Action, std::size_t> counts;
    for (const graph::Node node : nodes) counts[plan_.steps[node].action()] += is_foldable(plan_.steps[node]) ? 1 : 0;
    const auto records = static_cast<std::size_t>(std::ranges::count_if(plan_.steps, &Step::is_other_tools_record));
    const bool folds_records = records > 3 && !layout_.in_full;
    std::map<Action, std::map<std::string, std::size_t>> folded;
    std::erase_if(nodes, [&](graph::Node node) {
      const Step& step = plan_.steps[node];
      const bool folds = is_foldable(step) && counts[step.action()] > most_unfolded;
      if (folds) ++folded[step.action()][step.id().kind];
      return folds || (folds_records && step.is_other_tools_record());
    });
    for (const auto& [action, kinds] : folded) print_counts(action, kinds);
    for (const graph::Node node : nodes) {
      if (const std::size_t length = plan_.steps[node].id().str(ns_).size(); length <= widest_name_column) {
        name_width_ = std::max(name_width_, length);
      }
    }
    for (const graph::Node node : nodes) print_step(node);
    if (folds_records) {
      out_ << lead_of(Action::remove, style_) << records << " records that the earlier tool kept of the app\n";
    }
    if (any) out_ << '\n';
    if (!folded.empty()) out_ << "-c lists every object.\n";
  }

 private:
  [[nodiscard]] bool is_foldable(const Step& step) const {
    return !layout_.in_full && !step.leaves() && step.action() != Action::replace &&
           !std::holds_alternative<plan::RunHook>(step.operation);
  }

  void print_counts(Action action, const std::map<std::string, std::size_t>& kinds) {
    std::vector<std::string> lines{""};
    for (const auto& [kind, count] : kinds) {
      const std::string entry = fmt::format("{} {}", count, kind);
      if (!lines.back().empty()) lines.back() += ",";
      if (!lines.back().empty() && detail_indent.size() + lines.back().size() + entry.size() >= layout_.width) {
        lines.emplace_back();
      }
      lines.back() += (lines.back().empty() ? "" : " ") + entry;
    }
    out_ << lead_of(action, style_) << style_(join(lines, "\n             ")) << '\n';
  }

  void print_step(graph::Node node) {
    const Step& step = plan_.steps[node];
    const std::string name = one_line(step.id().str(ns_));
    const std::string note = one_line(note_of(plan_, node, ns_));
    out_ << lead_of(step.action(), style_)
         << (note.empty() ? style_(name)
                          : style_(fmt::format("{:<{}}  ", name, name_width_)) + style_(note, Colour::dim))
         << '\n';
    std::vector<Detail> lines = details_of(step, layout_.in_full, layout_.context);
    if (!layout_.in_full && lines.size() > brief_lines + 1) {
      lines[brief_lines] = {0, fmt::format("... {} more lines; -c shows them", lines.size() - brief_lines),
                            Colour::dim};
      lines.resize(brief_lines + 1);
    }
    for (const auto& [mark, text, colour] : lines) {
      out_ << detail_indent << style_(one_line(mark == 0 ? text : fmt::format("  {} {}", mark, text)), colour) << '\n';
    }
  }

  std::ostream& out_;
  const plan::Plan& plan_;
  const PlanLayout& layout_;
  Style style_;
  std::string ns_;
  std::size_t name_width_ = 0;
};

}  // namespace

void print_plan(std::ostream& out, const plan::Plan& plan, const PlanLayout& layout, Style style) {
  PlanPrinter(out, plan, layout, style).print();
  for (const std::string& remark : plan.findings.notes()) out << style(one_line(remark)) << '\n';
}

Colour colour_of(Action action) {
  switch (action) {
    case Action::create: return Colour::green;
    case Action::update: return Colour::yellow;
    case Action::replace:
    case Action::remove: return Colour::red;
    default: return Colour::cyan;
  }
}

}  // namespace davit::render
