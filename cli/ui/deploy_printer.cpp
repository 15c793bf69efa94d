#include "ui/deploy_printer.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "args/options.hpp"
#include "base/text.hpp"
#include "manifest/yaml_writer.hpp"
#include "render/json.hpp"
#include "render/markdown.hpp"
#include "render/order_text.hpp"
#include "render/plan_text.hpp"
#include "render/progress.hpp"
#include "ui/signals.hpp"

namespace davit::cli {
namespace {

std::size_t context_of(const Arguments& arguments) {
  return static_cast<std::size_t>(
      arguments.diff_context < 0 ? std::numeric_limits<int>::max()
                                 : std::min<std::int64_t>(arguments.diff_context, std::numeric_limits<int>::max()));
}

Diagnostics warnings_of(const plan::Plan& plan) {
  Diagnostics warnings = plan.warnings;
  std::ranges::move(render::dropped_edges(plan), std::back_inserter(warnings));
  return warnings;
}

}  // namespace

deploy::Result DeployPrinter::run(kube::Client& client, observe::AppState app_state, const state::Task& task) {
  const kube::Config& config = client.connection().config();
  cluster_ = fmt::format("{} ({})", config.context, config.server);
  deploy::Dialogue dialogue{
      .show = [&](const plan::Plan& plan) { show(plan); },
      .approve = [&](const plan::Plan& plan) { return approve(plan); },
      .writing =
          [&](bool writing) {
            has_written_ = has_written_ || writing;
            set_writing(writing);
          },
      .interrupted = [] { return stop_signal() != 0; },
      .notice = [&](const std::string& text) { console_.notice(text); },
      .warn = [&](const Diagnostic& warning) { console_.warn(warning); },
      .begin = [&](const plan::Plan& plan) { progress_.emplace(plan, console_); },
      .on_event =
          [&](const apply::Event& event) {
            if (progress_) progress_->take(event);
          },
      .on_tick =
          [&] {
            if (progress_) progress_->tick();
          },
      .end = [&] { progress_.reset(); },
      .all_logs = arguments_.all_logs,
  };
  if (arguments_.logs) {
    dialogue.on_log = [&](const status::LogLine& line) {
      console_.err() << "logs     " + render::log_text(line.pod, line.container, line.text, console_.err_style());
    };
  }
  return deploy::change(client, std::move(app_state), task, limits_of(arguments_.pace), dialogue);
}

std::string DeployPrinter::title_of(const plan::Plan& plan) const {
  const AppName& app = plan.options.app;
  return (app.name.empty() ? "Objects" : fmt::format("{} in namespace {}", app.name, app.ns)) + " on " + cluster_;
}

void DeployPrinter::print_plan(std::ostream& out, const plan::Plan& plan, render::Style style) const {
  out << style(title_of(plan), render::Colour::bold) << "\n\n";
  if (arguments_.diff_summary || arguments_.diff_changes) {
    render::print_plan(out, plan,
                       {arguments_.diff_changes, context_of(arguments_), Console::screen().value_or(Size{}).columns},
                       style);
  }
  for (const plan::Step& step : plan.steps) {
    if (arguments_.diff_yaml && step.writes() && !step.leaves()) {
      out << "---\n" << style(manifest::to_yaml(diff::shown(step.object, step.policy.fields)));
    }
  }
  out.flush();
}

void DeployPrinter::show(const plan::Plan& plan) {
  const bool is_text = console_.format() == Format::text;
  if (console_.wants_kapp_tables()) {
    if (arguments_.diff_changes || arguments_.diff_yaml) print_plan(console_.out(), plan, console_.out_style());
    if (arguments_.diff_summary) console_.table(changes_table(plan));
    for (const std::string& remark : render::remarks_on(plan)) console_.notice(remark);
  } else if (is_text) {
    print_plan(console_.out(), plan, console_.out_style());
  }
  // Whoever is asked has to see it, and the document comes only at the end.
  if (!is_text && !assumes_yes_ && !plan.options.preview) print_plan(console_.err(), plan, console_.err_style());
  console_.warn(warnings_of(plan));
}

bool DeployPrinter::approve(const plan::Plan& plan) {
  const std::string summary = plan.writes() ? plan::summary(plan) : "Only the app's record is left to delete";
  if (assumes_yes_) {
    console_.say(summary + ".");
    return false;
  }
  if (!console_.confirm(summary + ". Continue?", is_among("-", arguments_.files))) throw Error("not approved");
  began_ = Clock::now();
  return true;
}

int DeployPrinter::conclude_preview(const plan::Plan& plan) {
  if (console_.format() == Format::markdown) {
    console_.out() << render::plan_markdown(plan, title_of(plan), warnings_of(plan), context_of(arguments_));
  }
  console_.say((plan.writes() ? "" : "No changes: ") + plan::summary(plan) + ".");
  if (plan.writes()) return arguments_.exit_code || arguments_.diff_exit_status ? exit_changes : exit_success;
  return arguments_.diff_exit_status ? exit_no_changes : exit_success;
}

int DeployPrinter::conclude(const deploy::Result& result, Json& document) {
  const plan::Plan& plan = result.plan;
  if (console_.format() == Format::json) {
    document.update(render::plan_json(plan, plan.options.preview ? nullptr : &result.outcome));
    if (result.record && !result.record->revisions.empty()) {
      document["revision"] = result.record->revisions.back().number;
    }
  }
  if (plan.options.preview) return conclude_preview(plan);
  const std::string summary = apply::summary(plan, result.outcome);
  if (!result.outcome.complete()) {
    console_.error(result.outcome.failures);
    if (stop_signal() != 0 && console_.format() != Format::text) console_.error({{"interrupted"}});
    const char* advice = arguments_.rollback_on_failure ? "" : " Run it again to go on from here.";
    console_.notice(fmt::format("{}: {}.{}", stop_signal() != 0 ? "Interrupted" : "Failed", summary, advice));
    return stop_signal() != 0 ? exit_signalled + stop_signal() : exit_error;
  }
  const bool deploying = plan.options.goal == plan::Goal::deploy;
  const bool changed = plan.writes() || (!deploying && result.app_existed);
  if (changed) {
    console_.say(fmt::format("Done in {}: {}.", format_duration(Clock::now() - began_), summary));
  } else if (deploying) {
    console_.say("No changes: " + summary + ".");
  } else {
    console_.say(fmt::format("Nothing to delete: {}.", plan.options.app.has_record() && plan.inventory.empty()
                                                           ? "there is no such app"
                                                           : "none of these objects exists"));
  }
  if (!arguments_.apply_exit_status) return exit_success;
  return changed ? exit_changes : exit_no_changes;
}

}  // namespace davit::cli
