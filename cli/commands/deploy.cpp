
#include "args/flags.hpp"
#include "commands/change.hpp"
#include "commands/commands.hpp"
#include "commands/stack.hpp"
#include "deploy/chart.hpp"
#include "deploy/rollback.hpp"
#include "render/json.hpp"
#include "source/files.hpp"
#include "stack/saved_plan.hpp"
#include "status/list_apps.hpp"
#include "ui/signals.hpp"

namespace davit::cli {
namespace {

// That they fail too changes nothing.
void run_failure_hooks(const deploy::Result& failed, Session& session) {
  std::optional<deploy::Request> request = deploy::failure_hooks_of(failed);
  if (!request || stop_signal() != 0) return;
  session.console.notice("Running the SyncFail hooks.");
  try {
    const deploy::Result result = run_hooks(std::move(*request), session);
    session.console.document()["failureHooks"] = render::plan_json(result.plan, &result.outcome)["changes"];
    session.console.warn(result.outcome.failures);
  } catch (const Error& error) {
    session.console.warn(error.problems());
  }
}

void print_notes(const deploy::Result& result, Session& session) {
  if (!result.request.to_render || !result.plan.writes() || !result.outcome.complete()) return;
  const std::string notes = deploy::notes_of(session.client(), *result.request.to_render);
  if (notes.empty()) return;
  session.console.document()["chartNotes"] = notes;
  session.console.say("\n" + notes);
}

void undo(Change& change, const deploy::Result& failed, Session& session) {
  try {
    auto back = deploy::undo(session.client(), failed, change.printer);
    if (!back) return;
    change.request = std::move(back->request);
    change.app = observe::load_app_state(session.client(), change.request.options.app);
    change.printer.asks = false;
    const deploy::Result& result = change.run();
    change.printer.conclude(result, session.console.document()["rollback"] = {{"to", back->revision}});
  } catch (const Error& error) {
    session.console.error(error.problems());
    session.console.notice("It was not rolled back.");
  }
}

deploy::Logs logs_of(const DeployOptions& options) {
  if (!options.logs) return deploy::Logs::none;
  return options.all_logs ? deploy::Logs::all : deploy::Logs::as_annotated;
}

int run_deploy(const DeployOptions& options, Session& session) {
  const bool has_stack = is_for_stack(options.plan.app, session);
  Json saved;
  if (session.global.given.contains("--plan")) {
    forbid_planning_flags(session.global);
    saved = read_saved_plan(options.plan_file);
  } else if (!has_stack) {
    require(session.global, "--app", !options.plan.app.name.empty());
    require_input(options.plan);
  }
  if (has_stack || stack::is_saved_stack_plan(saved)) {
    warn_of_idle_flags(options, session);
    return change_stack(options,
                        {.rolls_back = options.rollback_on_failure,
                         .logs = logs_of(options),
                         .plan_file = options.plan_file,
                         .saved = std::move(saved)},
                        session);
  }
  forbid(session.global, {{"--ignore-dependents"}, {"--parallel"}}, "applies only to a stack");
  return deploy_app(options, session, std::move(saved));
}

}  // namespace

int deploy_app(const DeployOptions& options, Session& session, Json saved) {
  Change change(options, session);
  change.printer.advises_retry = !options.rollback_on_failure;
  return change.reporting_errors([&] {
    change.load(plan::Goal::deploy, [&] {
      if (options.rollback_on_failure || !options.metadata_file.empty()) require_record(change.request.options.app);
      if (session.global.given.contains("--plan")) change.take_saved_plan(std::move(saved), options.plan_file);
      change.request.logs = logs_of(options);
      change.request.options.rolls_back = options.rollback_on_failure;
    });
    const deploy::Result& result = change.run();
    const int code = change.conclude(result);
    if (result.plan.options.preview || !result.stopped_by.empty()) return code;
    print_notes(result, session);
    run_failure_hooks(result, session);
    if (!result.record) return code;
    if (!options.metadata_file.empty())
      source::write_private_file(options.metadata_file, to_json(status::kapp_metadata(*result.record)));
    if (code == exit_error && options.rollback_on_failure) undo(change, result, session);
    return stop_signal() != 0 && code == exit_error ? exit_signalled + stop_signal() : code;
  });
}

Command deploy_command(Session& session) {
  const auto options = std::make_shared<DeployOptions>();
  return {
      .name = "deploy",
      .aliases = {"d", "dep"},
      .summary = "Make the cluster match the manifests, and prune the rest",
      .examples = {"davit deploy -a shop -n shop -f manifests/",
                   "davit deploy -a shop --chart ./chart --values prod.yaml",
                   "davit deploy -s platform.yaml --target staging", "davit deploy --plan shop.plan"},
      .flags = app_flags(options->plan.app, false) + input_flags(options->plan) + stack_run_flags(options->plan.app) +
               rare({ignore_dependents_flag(options->plan)}) +
               Flags{{"--plan", &options->plan_file, "FILE", "Apply a plan that diff --out saved, without asking"},
                     regenerate_flag(options->plan),
                     output_flag(session.global)} +
               deploying_flags(*options) + previous_app_flag(options->plan),
      .run = [options, &session] { return run_deploy(*options, session); },
  };
}

}  // namespace davit::cli
