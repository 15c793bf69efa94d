#include "ui/deploy_printer.hpp"

#include <limits>

#include <fmt/core.h>

#include "manifest/yaml_writer.hpp"
#include "render/json.hpp"
#include "render/markdown.hpp"
#include "render/progress.hpp"
#include "render/step_details.hpp"
#include "ui/report.hpp"
#include "ui/signals.hpp"

namespace davit::cli {
std::size_t context_of(const DisplayOptions& options) {
  constexpr std::int64_t all = std::numeric_limits<int>::max();
  return static_cast<std::size_t>(options.context < 0 ? all : std::min(options.context, all));
}

void DeployPrinter::on(const AppName& /*app*/, const deploy::Event& event) {
  std::visit([this](const auto& each) { print(each); }, event);
}

void DeployPrinter::print(const deploy::Writing& event) {
  has_written_ = has_written_ || event.begins;
  set_writing(event.begins);
}

std::string DeployPrinter::title_of(const plan::Plan& plan) const {
  const AppName& app = plan.options.app;
  if (!subject.empty()) return subject + " " + place;
  return (app.name.empty() ? "Objects" : fmt::format("{} in namespace {}", app.name, app.ns)) + " " + place;
}

render::PlanLayout DeployPrinter::layout() const {
  return {options_.changes, context_of(options_), Console::screen().value_or(Size{}).columns};
}

void DeployPrinter::print_plan(std::ostream& out, const plan::Plan& plan, render::Style style) const {
  out << style(title_of(plan), render::Colour::bold) << "\n\n";
  if (options_.summary || options_.changes) render::print_plan(out, plan, layout(), style);
  for (const plan::Step& step : plan.steps) {
    if (options_.yaml && step.writes() && !step.leaves()) {
      out << "---\n" << style(manifest::to_yaml(diff::shown(step.object, step.policy.fields)));
    }
  }
  out.flush();
}

void DeployPrinter::print(const deploy::Planned& event) {
  const plan::Plan& plan = event.plan;
  const bool is_text = console_.format() == Format::text;
  if (plan.options.goal == plan::Goal::run_hooks) {
    console_.warn(plan.findings.of(plan::Severity::warning));
    return;
  }
  if (console_.wants_kapp_tables()) {
    if (options_.changes || options_.yaml) print_plan(console_.out(), plan, console_.out_style());
    if (options_.summary) console_.table(changes_table(plan));
    for (const std::string& remark : plan.findings.notes()) console_.notice(remark);
  } else if (is_text) {
    print_plan(console_.out(), plan, console_.out_style());
  }
  // Whoever is asked has to see it, and the document comes only at the end.
  const bool is_asked = asks && !plan.options.preview;
  if (!is_text && is_asked) print_plan(console_.err(), plan, console_.err_style());
  console_.warn(plan.findings.of(plan::Severity::warning));
  // Scripts read kapp's tables from standard output.
  if (is_text && !console_.wants_kapp_tables()) {
    render::print_impact(console_.out(), plan, layout(), console_.out_style());
  } else if (is_text || is_asked) {
    render::print_impact(console_.err(), plan, layout(), console_.err_style());
  }
  if (shows_hand_edits_as_drift(plan)) console_.say(about_reverting_edits);
  if (is_rolling_back_ && plan.writes()) console_.say(plan::summary(plan) + ".");
}

// Those of a rollback do not take the place of the deploy's.
void DeployPrinter::print(const deploy::Refused& event) {
  if (!has_written_) console_.document()["findings"] = render::findings_json(event.findings);
}

bool DeployPrinter::confirm(const plan::Plan& plan, bool input_is_taken) {
  const char* of_record = plan.options.goal == plan::Goal::deploy ? "Only the app's record changes"
                                                                  : "Only the app's record is left to delete";
  const std::string summary = plan.writes() ? plan::summary(plan) : of_record;
  if (!asks) {
    console_.say(summary + ".");
    return false;
  }
  if (!console_.confirm(summary + ". Continue?", input_is_taken)) throw Error("not approved");
  began_ = Clock::now();
  return true;
}

void DeployPrinter::print(const deploy::Ended& event) {
  const deploy::Run& run = event.run;
  const plan::Plan& plan = run.plan;
  if (plan.options.goal == plan::Goal::run_hooks) return;
  if (!run.was_started()) {
    if (console_.format() == Format::markdown)
      console_.out() << render::plan_markdown(plan, title_of(plan), run.exceeded, context_of(options_));
    console_.say(render::conclusion_of(plan));
    console_.error(run.exceeded);
    if (!plan.options.preview) console_.notice("nothing was changed");
    return;
  }
  const std::string summary = apply::summary(plan, run.outcome);
  if (run.has_failed()) {
    is_rolling_back_ = is_rolling_back_ || plan.options.rolls_back;
    asks = false;
    console_.error(run.outcome.failures);
    const char* advice = run.outcome.would_recur ? " Once that is put right, the next run goes on from here."
                                                 : " Run it again to go on from here.";
    report_failure(summary, is_rolling_back_ ? "" : advice, console_);
  } else if (has_changes(run)) {
    console_.say(fmt::format("Done in {}: {}.", format_duration(Clock::now() - began_), summary));
  } else if (plan.options.goal == plan::Goal::deploy) {
    console_.say(fmt::format("No changes{}: {}.", run.writes() ? " to objects" : "", summary));
  } else {
    console_.say(fmt::format("Nothing to {}: {}.", plan.options.release == plan::Release::none ? "delete" : "release",
                             plan.options.app.has_record() && plan.inventory.empty() ? "there is no such app"
                                                                                     : "none of these objects exists"));
  }
  if (!run.notes().empty()) console_.say("\n" + run.notes());
}

}  // namespace davit::cli
