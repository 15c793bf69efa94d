
#include "args/flags.hpp"
#include "commands/change.hpp"
#include "commands/commands.hpp"
#include "deploy/rollback.hpp"
#include "source/files.hpp"
#include "status/list_apps.hpp"
#include "ui/signals.hpp"

namespace davit::cli {
namespace {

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
    forbid_planning_flags(session.global);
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
      if (session.global.given.contains("--plan")) change.take_saved_plan(options.plan_file);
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
