#include "ui/fix_printer.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "render/diagnosis.hpp"
#include "render/json.hpp"

namespace davit::cli {

void FixPrinter::on(const AppName& app, const deploy::Event& event) {
  // A fix is one stretch of writing, and its findings are the doctor's.
  const bool is_of_one_run =
      std::holds_alternative<deploy::Writing>(event) || std::holds_alternative<deploy::Refused>(event);
  if (!is_of_one_run) progress_.on(app, event);
}

void FixPrinter::print(const std::string& title, const plan::Plan& plan) {
  const render::Style style = console_.out_style();
  const render::PlanLayout layout{.in_full = true};
  plan::Plan shown = plan;
  shown.is_first = false;  // So that each right has its line.
  for (plan::Step& step : shown.steps) {
    if (!step.writes()) step.operation = plan::NoOp{};
  }
  out() << style(title, render::Colour::bold) << "\n\n";
  render::print_plan(out(), shown, layout, style);
  render::print_impact(out(), shown, layout, style);
  console_.document()["plans"].push_back(render::plan_json(plan, nullptr));
}

void FixPrinter::print(const doctor::FixPlan& plan) {
  const render::Style style = console_.out_style();
  for (const deploy::Prepared& each : plan.lasting)
    print(fmt::format("To restore to the app {}", each.plan.options.app.str()), each.plan);
  if (plan.temporary) print("To bring back until the clean-up is done, and then delete again", plan.temporary->plan);
  for (const deploy::Prepared& each : plan.earlier_fixes)
    print("To take away what an earlier fix has left, with its record", each.plan);
  const auto print_list = [&](const char* title, const std::vector<std::string>& lines) {
    if (!lines.empty()) out() << style(title, render::Colour::bold) << "\n  " << style(join(lines, "\n  ")) << "\n\n";
  };
  std::vector<std::string> repairs;
  for (const doctor::Repair& each : plan.repairs) {
    repairs.push_back(render::one_line(each.text));
    console_.document()["repairs"].push_back(each.text);
  }
  print_list("To repair", repairs);
  print_list("This reaches beyond the namespace", plan.beyond);
  out().flush();
  if (!plan.left_out.empty()) {
    console_.warn(Diagnostic{
        .message = "left out, since it reaches beyond the namespace: " + some_of(plan.left_out),
        .hint =
            fmt::format("{} shows that plan too, and asks. Read it: what is stored in a namespace can be forged there.",
                        doctor::beyond_flag)});
  } else if (plan.empty()) {
    console_.notice(
        "There is nothing that --fix can do. If you have the manifests of what is missing, pass them with -f.");
  }
}

void FixPrinter::print(const std::vector<doctor::Removal>& removals, const CommandLine& flags) {
  const render::Style style = console_.out_style();
  for (const auto& [object, finalizers, orphans] : removals) {
    out() << style(render::one_line(fmt::format("To remove from {}: {}", object.id().str(), join(finalizers, ", "))),
                   render::Colour::red)
          << '\n';
    render::print_advice(out(), orphans, flags, style);
    Json& entry = console_.document()["removals"].emplace_back(render::identity_json(object.id()));
    entry.update({{"finalizers", finalizers}, {"orphans", render::advice_json(orphans, flags)}});
  }
  out() << '\n' << std::flush;
}

}  // namespace davit::cli
