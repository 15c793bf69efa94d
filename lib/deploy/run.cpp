#include "deploy/run.hpp"

#include <fmt/core.h>

#include "compat/policies.hpp"
#include "deploy/documents.hpp"
#include "state/lock.hpp"
#include "state/record_store.hpp"

namespace davit::deploy {
namespace {

using Clock = std::chrono::steady_clock;

// Each attempt that fails does so because another run got ahead.
constexpr int most_attempts = 100;
constexpr int most_races = 3;

// Throws unless things are as the request expects.
Prepared prepare_as_expected(kube::Client& client, const Request& request, observe::AppState app) {
  if (app.record && !app.record->renamed_to.empty() && app.record->renamed_to != request.options.app.str()) {
    throw Error(fmt::format("the app {} was being renamed to {}", app.record->app.name, app.record->renamed_to),
                "Run davit rename again to finish that.");
  }
  if (request.expected) state::require_same_revision(*request.expected, app.record);
  plan::ClusterState cluster = observe::cluster_state_of(app, request.options.app);
  Prepared prepared = prepare(&client, request, std::move(app), std::move(cluster));
  // Whoever only looks at a saved plan is to see it, even if it now has errors.
  if (request.expected && request.expected->checks_writes && request.options.preview && !prepared.errors().empty()) {
    throw state::StalePlan(prepared.errors());
  }
  if (request.expected && request.expected->checks_writes && prepared.errors().empty()) {
    state::require_same_writes(*request.expected, prepared.plan);
  }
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

void show(const plan::Plan& plan, bool another_is_approved, Reporter& out) {
  if (another_is_approved) {
    throw Error("the cluster changed while you were deciding, and so did the plan",
                "Run this again to see the new one.");
  }
  out.on(plan.options.app, Planned{plan});
}

}  // namespace

Request Run::with_all_documents(kube::Client& client, Reporter& out) {
  if (request.options.goal == plan::Goal::delete_app && app.record) request.options.app = app.record->app;
  const Clock::time_point deadline = Clock::now() + request.limits.lock_timeout;
  while (!request.options.preview && app.record && !app.record->lock.token.empty() && app.record->lock != dead_lock) {
    const state::LockState& held = app.record->lock;
    out.on(request.options.app,
           Notice{fmt::format("waiting for the lock, held by {} since {}", held.holder, held.since)});
    dead_lock = state::await_lock(client, *app.record, deadline - Clock::now());
    read_app_again(client);
  }
  const state::Expectation now = state::expectation_of({}, app.record);
  if (!complete_ || now.app_id != completed_for_.app_id || now.revision != completed_for_.revision) {
    complete_ = with_documents(&client, request, app);
    completed_for_ = now;
  }
  // The rest of the request may have changed since.
  Request result = request;
  result.documents = complete_->documents;
  result.chart = complete_->chart;
  result.to_render = complete_->to_render;
  result.findings = complete_->findings;
  std::tie(result.options.placement.default_ns, result.options.placement.into_ns, result.options.placement.map_ns) =
      std::tie(complete_->options.placement.default_ns, complete_->options.placement.into_ns,
               complete_->options.placement.map_ns);
  return result;
}

void Run::read_app_again(kube::Client& client) {
  app = observe::load_app_state(client, request.options.app, request.options.kapp.previous_app);
}

Prepared Run::plan(kube::Client& client, Reporter& out) {
  for (int attempt = 1;; ++attempt, read_app_again(client)) {
    const Request complete = with_all_documents(client, out);
    Prepared prepared = prepare_as_expected(client, complete, app);
    const bool is_in_doubt = attempt < most_attempts && errors_are_in_doubt(client, prepared);
    if (!is_in_doubt && (attempt >= most_races || !prepared.plan.findings.has(plan::Code::raced))) return prepared;
  }
}

Result Run::finish(kube::Client& client, std::optional<Prepared> planned, const Confirm& confirm, Reporter& out,
                   const std::stop_token& stop) {
  const AppName& name = request.options.app;
  std::optional<plan::Plan> shown;
  bool is_approved = false;  // Then only a plan with the same changes may run.
  for (int attempt = 0; attempt < most_attempts; ++attempt, read_app_again(client)) {
    Prepared prepared = planned ? std::move(*planned) : plan(client, out);
    planned.reset();
    throw_errors(prepared, out);
    if (!shown || !plan::same_changes(*shown, prepared.plan)) show(prepared.plan, is_approved, out);
    if (Diagnostics passed = checks::exceeded_thresholds(prepared.plan, request.thresholds); !passed.empty()) {
      return {std::move(prepared), {}, std::move(passed)};
    }
    if (request.options.preview) {
      Committed nothing{.record = prepared.app.record};
      return {std::move(prepared), std::move(nothing)};
    }

    if (!is_approved && prepared.writes() && confirm(prepared.plan)) {
      is_approved = true;
    } else {
      if (prepared.writes()) out.on(name, Writing{true});
      if (auto committed = commit(client, prepared, out, stop)) return {std::move(prepared), std::move(*committed)};
      out.on(name, Writing{false});
      // A rename has touched every object, so from here on the plan is held to the one that was shown.
      is_approved = is_approved || prepared.renames();
      if (prepared.renames() && request.expected) request.expected->checks_writes = false;
    }
    shown = std::move(prepared.plan);
  }
  throw Error(fmt::format("the app {} keeps being changed by others", name.name));
}

std::optional<Request> failure_hooks_of(const Result& result) {
  const auto is_for_failure = [](const Object& each) {
    return compat::hook_in(each).value_or(plan::Hook{}).has(plan::HookPhase::failure);
  };
  const Request& failed = result.request;
  if (result.outcome.failures.empty() || !failed.options.runs_hooks ||
      std::ranges::none_of(failed.documents, is_for_failure))
    return std::nullopt;
  Request request{{failed.options, failed.documents}};
  request.options.goal = plan::Goal::run_hooks;
  request.options.hook_phase = plan::HookPhase::failure;
  request.limits = failed.limits;
  request.logs = failed.logs;
  request.assesses_impact = false;
  return request;
}

}  // namespace davit::deploy
