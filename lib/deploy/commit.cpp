#include "deploy/commit.hpp"

#include "apply/executor.hpp"
#include "compat/kapp/output_terms.hpp"
#include "deploy/deploy_logs.hpp"
#include "deploy/masking.hpp"
#include "deploy/rename.hpp"
#include "kinds/normalize.hpp"
#include "kinds/secrets.hpp"
#include "observe/lookups.hpp"
#include "plan/hooks.hpp"
#include "state/open_revision.hpp"
#include "state/record_store.hpp"

namespace davit::deploy {
namespace {

using plan::Goal;

// The record cannot be written before its Namespace exists. Nothing if another run made that first; then its marks give
// this one the same app id on the next attempt.
std::optional<apply::Made> create_namespace(kube::Client& client, const plan::Plan& plan, graph::Node node) {
  const plan::Step& step = plan.steps[node];
  kube::Reply reply = client.call(kube::apply(step.resource, step.body(nullptr), "", kube::Detail::metadata));
  if (reply.error && !reply.error.is(Reason::conflict)) {
    throw Error(Diagnostics{step.object.problem(reply.error.message, reply.error.hint)});
  }
  if (reply.error && reply.repeated) reply = client.call(kube::get(step.resource, step.id(), kube::Detail::metadata));
  const Object made = kube::object_from(std::move(reply.body), step.resource, kube::Detail::metadata);
  return made.label(app_label) == step.marks.app_id ? std::optional(apply::Made{node, made}) : std::nullopt;
}

// What a run that changes nothing has learnt spares the next one its dry runs, and its renders. Nothing depends on
// storing it.
void refresh_record(kube::Client& client, state::Record record, const Prepared& prepared) {
  const auto rendering_of = [](const std::optional<state::RenderedChart>& chart) {
    return chart ? &chart->rendering : nullptr;
  };
  const std::optional<state::Input> none;
  const std::optional<state::Input>& stored = prepared.app.last_input ? *prepared.app.last_input : none;
  const Json* then = stored ? rendering_of(stored->chart) : nullptr;
  const Json* now = rendering_of(prepared.rendered.chart);
  const bool has_new_rendering = then != nullptr && now != nullptr && *then != *now &&
                                 !prepared.plan.options.kapp.is_partial() && prepared.request.rollback_to == 0;
  if ((record.inventory == prepared.plan.inventory && !has_new_rendering) || !record.lock.token.empty()) return;
  record.inventory = prepared.plan.inventory;
  try {
    if (has_new_rendering) {
      state::amend_last_revision(client, std::move(record), prepared.input());
    } else if (record.pages.empty()) {
      state::write_record(client, record, {.resource_version = record.resource_version});
    } else if (state::Lock lock(client); lock.acquire(record)) {
      lock.unlock(record);  // Only the holder of the lock may delete the old pages.
    }
  } catch (const Error&) {
    return;
  }
}

// A webhook may quote the values of an object that is deleted or released, which can be masked only once they are read.
std::vector<plan::Lookup> unread_secrets(const plan::Plan& plan) {
  std::vector<plan::Lookup> lookups;
  for (const plan::Step& step : plan.steps) {
    const Object& live = step.live && !step.leaves() ? *step.live : step.object;
    if (step.writes() && live.is_partial() && (kinds::holds_secrets(live.id()) || kinds::has_secret_fields(live)))
      lookups.push_back({live.id(), step.resource, /*whole=*/true});
  }
  return lookups;
}

bool open(state::OpenRevision& revision, const Prepared& prepared) {
  const Request& request = prepared.request;
  const plan::Plan& plan = prepared.plan;
  state::Record record = prepared.app.record.value_or(state::Record{.app = plan.options.app, .id = plan.app_id});
  record.inventory = plan.inventory;
  record.settings = plan.settings;
  if (plan.options.goal == Goal::run_hooks || request.continues_revision) return revision.open(std::move(record));
  // A delete that is cut short leaves the history as it was.
  const bool deploying = plan.options.goal == Goal::deploy;
  const std::size_t history_max = plan.settings.history_max.value_or(plan::usual_history);
  const state::Input input = prepared.input();
  state::Revision entry{.summary = plan::summary(plan),
                        .message = plan.options.message,
                        .description = compat::description_of(plan),
                        .rollback_to = request.rollback_to,
                        .user = prepared.user};
  state::describe_chart(input, entry);
  return revision.open(std::move(record), std::move(entry), deploying && history_max > 0 ? &input : nullptr,
                       deploying ? history_max : plan::longest_history);
}

ApiError close(state::OpenRevision& revision, std::string_view outcome, std::string summary, Reporter& out) {
  Diagnostics warnings;
  ApiError error = revision.close(outcome, std::move(summary), warnings);
  for (const Diagnostic& warning : warnings) out.on(revision.record().app, Warning{warning});
  return error;
}

apply::Outcome execute(kube::Client& client, const Prepared& prepared, Reporter& out, const std::stop_token& stop,
                       apply::Callbacks callbacks, const std::optional<apply::Made>& made) {
  const Request& request = prepared.request;
  Masking masking(prepared.plan, &out);
  const auto report = [&](const Event& event) { masking.on(request.options.app, event); };
  std::optional<status::LogReader> logs;
  if (request.logs != Logs::none && prepared.plan.writes()) {
    logs.emplace(client, pods_to_show(prepared.plan, request.logs == Logs::all), report,
                 [&](const Diagnostic& text) { report(Warning{text}); });
  }
  report(Started{prepared.plan});
  callbacks.on_event = report;
  callbacks.on_tick = [&] { report(Tick{}); };
  apply::Outcome outcome =
      apply::execute(client, prepared.plan, prepared.app.discovery, prepared.plan.options.limits, callbacks, made);
  for (Diagnostic& each : outcome.failures) masking.mask(each);
  report(Finished{});
  if (logs && !stop.stop_requested()) logs->drain();
  return outcome;
}

// Saves the record, or deletes it with its app.
void finish(kube::Client& client, state::OpenRevision& revision, const plan::Plan& plan, Committed& result,
            Reporter& out) {
  apply::Outcome& outcome = result.outcome;
  state::Record& record = revision.record();
  const bool deleting = plan.options.goal == Goal::delete_app;
  result.is_app_gone = revision.lock().vanished() && deleting;
  if (result.is_app_gone) return;
  if (revision.lock().lost()) {
    result.record.reset();
    outcome.failures.push_back(
        {.message = "another run took the app's lock, so this one stopped writing", .hint = "Run this again."});
    return;
  }
  record.inventory = apply::inventory_after(plan, outcome);
  const bool done = deleting && outcome.complete();
  if (done && record.inventory.empty()) {
    try {
      state::delete_record(client, record);
      revision.lock().abandon();
      result.is_app_gone = true;
      return;
    } catch (const Error& error) {
      append(outcome.failures, error.problems());
    }
  }
  const bool lingers =
      done && std::ssize(plan.inventory) == std::ranges::count_if(plan.steps, [](const plan::Step& step) {
                return !step.is_later_run && step.policy.manage != plan::Manage::create;
              });
  if (done && outcome.failures.empty()) {
    out.on(record.app,
           Notice{lingers ? "the app's record stays until its last objects are gone; delete it again to remove it"
                          : "the app's record stays, for the objects that were left out"});
  }
  std::string_view how = lingers ? plan::outcome_deleting : plan::outcome_succeeded;
  if (!outcome.complete()) how = outcome.failures.empty() ? plan::outcome_interrupted : plan::outcome_failed;
  if (const ApiError error = close(revision, how, apply::summary(plan, outcome), out)) {
    outcome.failures.push_back({.message = "cannot save the app's record: " + error.message,
                                .hint = "Nothing is lost by that; run this again."});
  }
  result.record = record;
}

}  // namespace

std::optional<Committed> commit(kube::Client& client, const Prepared& prepared, Reporter& out,
                                const std::stop_token& stop) {
  const plan::Plan& plan = prepared.plan;
  client.set_patience(kube::Client::usual_patience, stop);
  if (const auto& record = prepared.app.record; record && prepared.renames()) {
    rename_app(client, prepared.app, record->app, plan.options.app, plan.options.limits.lock_timeout);
    return std::nullopt;
  }
  // A record that is in one of the app's own Namespaces comes after it, and goes with it.
  const auto record_namespace = plan.record_namespace_step();

  const auto deleted = plan.options.goal == Goal::delete_app ? record_namespace : std::nullopt;
  std::optional<apply::Made> made;
  if (record_namespace && plan.options.goal == Goal::deploy) {
    made = create_namespace(client, plan, *record_namespace);
    if (!made) return std::nullopt;
  }

  // These are read while the lock is taken.
  plan::ClusterState with_secrets{.app_id = plan.app_id, .inventory = plan.inventory};
  kube::Batch secrets(client);
  observe::look_up(secrets, unread_secrets(plan), with_secrets);
  state::OpenRevision revision(client);
  const bool locks = prepared.writes_record();
  if (locks && !open(revision, prepared)) return std::nullopt;
  apply::Callbacks callbacks{.prune_gate = prepared.request.prune_gate};
  callbacks.gate = [&] {
    if (stop.stop_requested()) return kube::WriteGate::never;
    return locks && !(deleted && revision.lock().vanished()) ? revision.lock().gate() : kube::WriteGate::now;
  };
  // From here on, what these hooks need may go. If this is not saved, the worst is that they are tried again.
  callbacks.on_hooks_ended = [&](const plan::Hook::Event& event) {
    if (!locks || event.first != plan::HookPhase::delete_app) return;
    revision.record().settings.hooks_ended = plan::name_of(event);
    revision.save();
  };

  Committed result{.record = prepared.app.record};
  try {
    secrets.wait();
    result.outcome = execute(client, prepared, out, stop, std::move(callbacks), made);
  } catch (const Error&) {
    out.on(plan.options.app, Finished{});
    if (locks) close(revision, plan::outcome_failed, "stopped by an error", out);
    throw;
  }
  // Nothing is lost if the record is not closed, so a silent server is not waited for as long.
  client.set_patience(kube::Client::usual_patience / 2, stop);
  const apply::StepResult last = deleted ? result.outcome.steps[*deleted] : apply::StepResult{};
  const bool record_goes = last.action == plan::Action::remove && (last.lingers || last.state == apply::State::settled);
  result.is_app_gone = record_goes || (plan.options.goal == Goal::delete_app && !result.record);
  if (locks && !record_goes) finish(client, revision, plan, result, out);
  if (!locks && result.record) refresh_record(client, *result.record, prepared);
  client.set_patience(kube::Client::usual_patience, stop);
  return result;
}

}  // namespace davit::deploy
