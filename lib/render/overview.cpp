#include "render/overview.hpp"

#include <sstream>

#include <fmt/core.h>

#include "base/text.hpp"

namespace davit::render {

char sign_of(const AppPlan& app) {
  if (app.plan->options.goal == plan::Goal::delete_app)
    return app.plan->options.release == plan::Release::none ? '-' : '=';
  return app.plan->is_first ? '+' : '~';
}

void StepCounts::add(const plan::Step& step) {
  ++(step.is_other_tools_record() && step.deletes() ? records_ : by_action_[step.action()]);
}

std::string StepCounts::summary() const {
  const std::string records = count_of(records_, "record") + " of the earlier tool to delete";
  if (records_ == 0) return plan::summary(by_action_);
  return by_action_.empty() ? records : plan::summary(by_action_) + "; " + records;
}

std::string changes_of(const plan::Plan& plan) {
  StepCounts counts;
  for (const plan::Step& step : plan.steps) {
    if (step.writes()) counts.add(step);
  }
  return counts.summary();
}

void print_overview(std::ostream& out, const std::string& title, const std::vector<AppPlan>& apps,
                    std::size_t unchanged, const PlanLayout& layout, bool with_objects, Style style) {
  constexpr std::string_view indent = "    ";
  std::size_t name_width = 0;
  std::size_t version_width = 0;
  for (const AppPlan& each : apps) {
    name_width = std::max(name_width, each.name.size());
    version_width = std::max(version_width, each.versions.size() + (each.versions.empty() ? 0 : 3));
  }
  out << style(title, Colour::bold) << '\n';
  for (const AppPlan& each : apps) {
    const char sign = sign_of(each);
    out << "  "
        << style(fmt::format("{} {:<{}}", sign, each.name, name_width),
                 sign == '+' ? Colour::green : (sign == '-' ? Colour::red : Colour::yellow))
        << style(fmt::format("   {:<{}}{}", one_line(each.versions), version_width, changes_of(*each.plan))) << '\n';
    if (!with_objects) continue;
    std::ostringstream rows;
    print_rows(rows, *each.plan,
               {.context = layout.context,
                .width = std::max(layout.width, indent.size()) - indent.size(),
                .is_of_stack = !each.lists_all},
               style);
    for (const std::string& line : split(rows.str(), '\n'))
      out << (line.empty() ? "" : std::string(indent) + line + "\n");
  }
  if (unchanged > 0) out << "  " << style(count_of(unchanged, "app") + " unchanged", Colour::dim) << '\n';
  out << '\n';
}

}  // namespace davit::render
