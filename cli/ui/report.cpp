#include "ui/report.hpp"

#include <fmt/core.h>

#include "args/command.hpp"
#include "plan/hooks.hpp"
#include "render/json.hpp"
#include "ui/signals.hpp"

namespace davit::cli {

Json run_json(const deploy::Run& run) {
  Json document = render::plan_json(run.plan, run.was_started() ? &run.outcome : nullptr);
  if (run.record && !run.record->revisions.empty()) document["revision"] = run.record->revisions.back().number;
  if (!run.notes().empty()) document["chartNotes"] = run.notes();
  return document;
}

Json report_json(const deploy::Report& report) {
  Json document = run_json(report);
  if (report.failure_hooks) document["failureHooks"] = run_json(*report.failure_hooks)["changes"];
  if (report.rollback) (document["rollback"] = run_json(*report.rollback))["to"] = report.rollback->request.rollback_to;
  return document;
}

bool has_changes(const deploy::Run& run) {
  return run.plan.writes() || (run.was_started() && run.plan.options.goal != plan::Goal::deploy && run.app.record);
}

int exit_code(bool has_failed, bool has_changes, bool is_preview, const DisplayOptions& display) {
  if (has_failed) return stop_signal() != 0 ? exit_signalled + stop_signal() : exit_error;
  const bool tells_both = is_preview ? display.diff_exit_status : display.apply_exit_status;
  if (has_changes) return tells_both || display.exit_code ? exit_changes : exit_success;
  return tells_both ? exit_no_changes : exit_success;
}

int report_refusal(const Error& error, bool may_have_written, Console& console) {
  console.error(error.problems());
  // After an attachment this must read as a YAML comment, so that the rest of the output can be applied.
  if (!may_have_written)
    console.notice(fmt::format("{}nothing was changed", error.problems().back().attachment.empty() ? "" : "# "));
  return exit_error;
}

std::vector<std::string> notices_after(const deploy::Report& report) {
  std::vector<std::string> notices;
  for (std::size_t index = 0; index < report.outcome.steps.size(); ++index) {
    if (report.plan.steps[index].goes_with_app && report.outcome.steps[index].state == apply::State::failed)
      add_once(notices, std::string(plan::delete_without_hooks));
  }
  if (!report.rollback_errors.empty()) notices.emplace_back("It was not rolled back.");
  return notices;
}

bool shows_hand_edits_as_drift(const plan::Plan& plan) {
  const auto reverts = [](const plan::Step& step) { return step.takeover.kubectl == FromKubectl::hand_edits; };
  return plan.options.preview && plan.options.repeats_revision && std::ranges::any_of(plan.steps, reverts);
}

void report_failure(const std::string& summary, const std::string& advice, Console& console) {
  if (stop_signal() != 0 && console.format() != Format::text) console.error({{"interrupted"}});
  console.notice(fmt::format("{}: {}.{}", stop_signal() != 0 ? "Interrupted" : "Failed", summary, advice));
}

std::string shown_as_saved(const plan::NotApproved& why) {
  return fmt::format("Shown as it was saved. It can no longer be applied: {}.", why.what());
}

std::string name_of_cluster(const kube::Config& config) {
  return fmt::format("{} ({})", config.context, config.server);
}

}  // namespace davit::cli
