#include "deploy/run.hpp"

#include <fmt/core.h>

#include "checks/thresholds.hpp"
#include "compat/policies.hpp"
#include "deploy/rollback.hpp"
#include "state/lock.hpp"
#include "state/record_store.hpp"

namespace davit::deploy {
namespace {

// Each attempt that fails does so because another run got ahead.
constexpr int most_attempts = 100;
constexpr int most_races = 3;

Prepared prepare_as_approved(kube::Client& client, const Request& request, observe::AppState app,
                             const Rendered* earlier) {
  if (app.record && !is_among(app.record->renamed_to, {"", request.options.app.str()})) {
    const AppName& from = app.record->app;
    const AppName to = app_named(app.record->renamed_to).value_or(AppName{});
    throw Error(fmt::format("the app {} was being renamed to {}", from.name, app.record->renamed_to),
                "To finish that: " + shell_line({"davit", "rename", "-a", from.name, "-n", from.ns, "--new-name",
                                                 to.name, "--new-namespace", to.ns},
                                                request.options.connection_flags));
  }
  const plan::Approval approval = request.approval.value_or(plan::Approval{});
  require_approved(approval, state::revision_of(app.record));
  const std::unique_ptr<Reader> reader = reader_of(client);
  Rendered rendered = render(*reader, request, app, earlier);
  plan::ClusterState cluster = observe::cluster_state_of(app, request.options.app);
  Prepared prepared = prepare(*reader, request, std::move(app), std::move(rendered), std::move(cluster));
  if (prepared.errors().empty()) require_approved(approval, prepared.plan);
  // Whoever only looks at a saved plan is to see it, even if it now has errors.
  if (!prepared.errors().empty() && approval.writes && request.options.preview)
    throw plan::NotApproved(prepared.errors());
  return prepared;
}

// The errors of a plan that was made while another run was writing may not be real.
bool errors_are_in_doubt(kube::Client& client, const Prepared& prepared) {
  const plan::Options& options = prepared.plan.options;
  const std::optional<state::Record>& record = prepared.app.record;
  if (prepared.errors().empty() || options.preview || !options.app.has_record()) return false;
  const kube::Reply head = client.call(state::head_request(record ? record->app : options.app));
  return !head.error && text_at(head.body, "metadata.resourceVersion") != (record ? record->resource_version : "");
}

void throw_errors(const Prepared& prepared, Reporter& out) {
  if (prepared.errors().empty()) return;
  for (const plan::Finding& each : prepared.plan.findings.all) {
    if (each.severity == plan::Severity::warning && each.code != plan::Code::dropped_edge)
      out.on(prepared.plan.options.app, Warning{each.text});
  }
  out.on(prepared.plan.options.app, Refused{prepared.plan.findings});
  throw Error(prepared.errors());
}

// After a question, or when another run has got ahead, the app is planned again.
Run run_plan(kube::Client& client, Prepared prepared, const Confirm& confirm, Reporter& out,
             const std::stop_token& stop) {
  const AppName name = prepared.request.options.app;
  bool is_shown = false;
  bool is_answered = false;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    throw_errors(prepared, out);
    if (!is_shown) out.on(name, Planned{prepared.plan});
    if (prepared.plan.options.preview ||
        !checks::exceeded_thresholds(prepared.plan, prepared.plan.options.thresholds).empty())
      return preview_of(std::move(prepared));
    const bool was_asked = !is_answered && prepared.writes() && confirm(prepared.plan);
    if (!was_asked) {
      if (prepared.writes()) out.on(name, Writing{true});
      if (auto committed = commit(client, prepared, out, stop)) return {std::move(prepared), std::move(*committed)};
      out.on(name, Writing{false});
    }
    Request again = prepared.request;
    // A rename has touched every object, so from here on the plan is held to the changes that were shown.
    if (was_asked || prepared.renames()) {
      again.approval = approval_of(prepared.plan, plan::Approval::By::answer,
                                   again.approval ? again.approval->revision : std::nullopt);
      is_answered = true;
    }
    Prepared next = plan_again(client, again, prepared, out);
    is_shown = is_answered || plan::same_changes(prepared.plan, next.plan);
    prepared = std::move(next);
  }
  throw Error(fmt::format("the app {} keeps being changed by others", name.name));
}

// Nothing if the deploy has no SyncFail hooks.
std::optional<Request> failure_hooks_of(const Run& failed) {
  const auto is_for_failure = [](const Object& each) {
    return compat::hook_in(each).value_or(plan::Hook{}).has(plan::HookPhase::failure);
  };
  plan::Options options = failed.plan.options;
  if (!options.runs_hooks || std::ranges::none_of(failed.rendered.documents, is_for_failure)) return std::nullopt;
  options.goal = plan::Goal::run_hooks;
  options.hook_phase = plan::HookPhase::failure;
  options.thresholds = {};
  return Request{.options = std::move(options),
                 .source = Documents{failed.rendered.documents},
                 .logs = failed.request.logs,
                 .assesses_impact = false};
}

}  // namespace

observe::AppState await_turn(kube::Client& client, const plan::Options& options, observe::AppState app, Reporter& out) {
  const auto deadline = std::chrono::steady_clock::now() + options.limits.lock_timeout;
  while (!options.preview && app.record && !app.record->lock.token.empty() && app.record->lock != app.dead_lock) {
    const state::LockState& held = app.record->lock;
    out.on(options.app, Notice{fmt::format("waiting for the lock, held by {} since {}", held.holder, held.since)});
    app.dead_lock = state::await_lock(client, *app.record, deadline - std::chrono::steady_clock::now());
    app = observe::load_again(client, options, app);
  }
  return app;
}

Prepared plan_app(kube::Client& client, const Request& request, observe::AppState app, Reporter& out,
                  const Rendered* earlier) {
  std::optional<Prepared> last;
  for (int attempt = 1;; ++attempt) {
    Prepared prepared = prepare_as_approved(client, request, await_turn(client, request.options, std::move(app), out),
                                            last ? &last->rendered : earlier);
    const bool is_in_doubt = attempt < most_attempts && errors_are_in_doubt(client, prepared);
    if (!is_in_doubt && (attempt >= most_races || !prepared.plan.findings.has(plan::Code::raced))) return prepared;
    app = observe::load_again(client, request.options, last.emplace(std::move(prepared)).app);
  }
}

Prepared plan_again(kube::Client& client, const Request& request, const Prepared& earlier, Reporter& out) {
  return plan_app(client, request, observe::load_again(client, request.options, earlier.app), out, &earlier.rendered);
}

Run preview_of(Prepared prepared) {
  Committed nothing{.record = prepared.app.record};
  Diagnostics exceeded = checks::exceeded_thresholds(prepared.plan, prepared.plan.options.thresholds);
  return {std::move(prepared), std::move(nothing), std::move(exceeded)};
}

Report run_app(kube::Client& client, Prepared prepared, const Confirm& confirm, Reporter& out,
               const std::stop_token& stop) {
  Report report{run_plan(client, std::move(prepared), confirm, out, stop)};
  const plan::Options& options = report.plan.options;
  out.on(options.app, Ended{report});
  if (report.outcome.failures.empty() || options.goal != plan::Goal::deploy || stop.stop_requested()) return report;
  const auto follow_with = [&](const Request& request, std::optional<Run>& run) {
    Prepared planned = plan_app(client, request, observe::load_app_state(client, options.app), out);
    out.on(options.app, Ended{run.emplace(run_plan(client, std::move(planned), without_asking, out, stop))});
  };
  try {
    if (const std::optional<Request> hooks = failure_hooks_of(report)) {
      out.on(options.app, Notice{"Running the SyncFail hooks."});
      follow_with(*hooks, report.failure_hooks);
    }
  } catch (const Error& error) {
    for (const Diagnostic& each : error.problems()) out.on(options.app, Warning{each});
  }
  // That those hooks fail too changes nothing.
  for (const Diagnostic& each : report.failure_hooks ? report.failure_hooks->outcome.failures : Diagnostics())
    out.on(options.app, Warning{each});
  try {
    if (const auto back = options.rolls_back ? undo(client, report, out) : std::nullopt)
      follow_with(*back, report.rollback);
  } catch (const Error& error) {
    report.rollback_errors = error.problems();
  }
  return report;
}

Diagnostics Report::failures() const {
  Diagnostics all = exceeded;
  append(all, outcome.failures);
  append(all, rollback ? rollback->outcome.failures : rollback_errors);
  return all;
}

}  // namespace davit::deploy
