#include <fmt/core.h>

#include "args/flags.hpp"
#include "commands/change.hpp"
#include "commands/commands.hpp"
#include "deploy/rollback.hpp"
#include "source/files.hpp"
#include "status/list_apps.hpp"
#include "ui/signals.hpp"

namespace davit::cli {
namespace {

void take_saved_plan(Change& change, const DeployOptions& options, Session& session) {
  auto [saved, expected] = state::load_plan(session.client(), options.plan_file);
  const AppName& app = saved.options.app;
  const AppOptions& given = options.plan.app;
  const bool other_ns =
      (session.global.given.contains("--namespace") && session.global.ns != saved.options.usual_ns()) ||
      (!given.ns.empty() && given.ns != app.ns);
  if (other_ns || (!given.name.empty() && given.name != app.name)) {
    throw Error(fmt::format("the plan is for the app {} in the namespace {}", app.name, app.ns),
                "Leave out -a and -n.");
  }
  saved.options.wait = change.request.options.wait;
  saved.options.history_max = change.request.options.history_max;
  saved.options.preview = change.request.options.preview;
  change.request.options = std::move(saved.options);
  change.request.documents = std::move(saved.documents);
  change.request.expected = std::move(expected);
  change.printer.asks = false;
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

int run_deploy(const DeployOptions& options, Session& session) {
  if (session.global.given.contains("--plan")) {
    PlanOptions unused;
    forbid(session.global,
           input_flags(unused, false) + planning_flags(unused) +
               kapp_selection_flags(unused.filter, unused.as_given.kapp) + kapp_input_flags(unused) +
               previous_app_flag(unused) + Flags{{"--diff-filter"}},
           "cannot be combined with --plan, which is applied as it was saved");
  } else {
    require(session.global, "--app", !options.plan.app.name.empty());
    require(session.global, "--file", !options.plan.files.empty());
  }
  return deploy_app(options, session);
}

}  // namespace

int deploy_app(const DeployOptions& options, Session& session) {
  Change change(options, session);
  change.printer.advises_retry = !options.rollback_on_failure;
  return change.reporting_errors([&] {
    change.load(plan::Goal::deploy, [&] {
      if (options.rollback_on_failure || !options.metadata_file.empty()) require_record(change.request.options.app);
      if (session.global.given.contains("--plan")) take_saved_plan(change, options, session);
      change.request.logs = options.all_logs ? deploy::Logs::all : deploy::Logs::as_annotated;
      if (!options.logs) change.request.logs = deploy::Logs::none;
    });
    const deploy::Result& result = change.run();
    const int code = change.conclude(result);
    if (!result.record || result.plan.options.preview) return code;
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
                   "helm template shop ./chart | davit deploy -a shop -f - --yes", "davit deploy --plan shop.plan"},
      .flags = app_flags(options->plan.app, false) + input_flags(options->plan, false) +
               Flags{{"--plan", &options->plan_file, "FILE", "Apply a plan that diff --out saved, without asking"},
                     output_flag(session.global)} +
               deploying_flags(*options) + previous_app_flag(options->plan),
      .run = [options, &session] { return run_deploy(*options, session); },
  };
}

}  // namespace davit::cli
