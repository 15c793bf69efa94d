
#include "args/flags.hpp"
#include "commands/change.hpp"
#include "commands/commands.hpp"
#include "commands/stack.hpp"
#include "source/files.hpp"
#include "stack/saved_plan.hpp"
#include "status/list_apps.hpp"

namespace davit::cli {
namespace {

int run_deploy(const DeployOptions& options, Session& session) {
  const bool has_stack = is_for_stack(options.plan.app, session);
  Json saved = read_saved_plan(options, session.global);
  if (has_stack || stack::is_saved_stack_plan(saved))
    return change_stack(options, {.saved = std::move(saved)}, session);
  forbid(session.global, {{"--ignore-dependents"}, {"--parallel"}, {"--skip-needs"}}, "applies only to a stack");
  if (session.global.given.contains("--plan"))
    return deploy_app(options, session, plan_from_file(options, saved, session));
  require(session.global, "--app", !options.plan.app.name.empty());
  require_input(options.plan);
  if (!options.metadata_file.empty()) require_record({.name = options.plan.app.name});
  return deploy_app(options, session, plan_from_flags(options, plan::Goal::deploy, session));
}

}  // namespace

int deploy_app(const DeployOptions& options, Session& session, const MakePlan& make_plan) {
  return change_app(options, session, make_plan, [&](const deploy::Report& report) {
    if (!options.metadata_file.empty() && report.was_started() && report.record)
      source::write_private_file(options.metadata_file, to_json(status::kapp_metadata(*report.record)));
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
               rare(flags_of(options->plan.as_given, {OptionGroup::dependents})) +
               Flags{{"--plan", &options->plan_file, "FILE", "Apply a plan that diff --out saved, without asking"},
                     skip_needs_flag(options->plan.app),
                     flags_of(options->plan.inputs, {InputGroup::regenerate}).front(),
                     output_flag(session.global)} +
               deploying_flags(*options) + flags_of(options->plan.as_given, {OptionGroup::previous_app}),
      .run = [options, &session] { return run_deploy(*options, session); },
  };
}

}  // namespace davit::cli
