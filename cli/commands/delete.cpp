#include "args/flags.hpp"
#include "commands/change.hpp"
#include "commands/commands.hpp"
#include "commands/stack.hpp"

namespace davit::cli {
namespace {

int run_delete(const ChangeOptions& options, Session& session) {
  const PlanOptions& given = options.plan;
  if (given.inputs.empty() && session.global.given.contains("--render-timeout"))
    session.console.warn(Diagnostic{"--render-timeout has no effect: deleting an app renders nothing"});
  if (is_for_stack(given.app, session)) return change_stack(options, {plan::Goal::delete_app}, session);
  const bool by_app = !given.app.name.empty();
  if (by_app != given.inputs.empty())
    throw Error("pass either -a, to delete an app, or -f, to delete the objects in files");
  if (by_app && (!given.as_given.placement.into_ns.empty() || !given.as_given.placement.map_ns.empty()))
    throw Error("--into-ns and --map-ns apply only to -f");
  if (!given.inputs.chart.reference.empty() && given.inputs.chart.release_name.empty())
    throw Error("--chart needs --release-name here, since the names of its objects depend on that");
  if (!by_app && !given.as_given.runs_hooks)
    session.console.warn(Diagnostic{"--no-hooks has no effect without -a: only an app has hooks that run"});
  if (!by_app) forbid(session.global, {{"--app-namespace"}, {"--delete-claims"}}, "applies only to -a");
  return delete_app(options, session);
}

}  // namespace

int delete_app(const ChangeOptions& options, Session& session) {
  const plan::Goal goal = options.plan.app.name.empty() ? plan::Goal::delete_objects : plan::Goal::delete_app;
  return change_app(options, session, plan_from_flags(options, goal, session), [&](const deploy::Report& report) {
    const AppName& app = report.plan.options.app;
    if (!app.has_record() || report.app.record || report.app.kapp) return;
    if (const std::string hint = observe::suggest_app(session.client(), app); !hint.empty())
      session.console.notice(hint);
  });
}

Command delete_command(Session& session) {
  const auto options = std::make_shared<ChangeOptions>();
  return {
      .name = "delete",
      .summary = "Delete an app, or the objects in files, in safe order",
      .examples = {"davit delete -a shop -n shop", "davit delete -s platform.yaml", "davit delete -f manifests/"},
      .flags = app_flags(options->plan.app, false) + input_flags(options->plan) + stack_run_flags(options->plan.app) +
               writing_flags(*options) + Flags{output_flag(session.global)} +
               flags_of(options->plan.as_given, {OptionGroup::claims, OptionGroup::hooks, OptionGroup::dependents,
                                                 OptionGroup::foreign_objects}) +
               kapp_selection_flags(options->plan.filter, options->plan.as_given) + kapp_delete_flags() +
               flags_of(options->plan.as_given, {OptionGroup::previous_app}),
      .run = [options, &session] { return run_delete(*options, session); },
  };
}

}  // namespace davit::cli
