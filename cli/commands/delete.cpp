#include "args/flags.hpp"
#include "commands/change.hpp"
#include "commands/commands.hpp"
#include "commands/stack.hpp"

namespace davit::cli {
namespace {

int run_delete(const ChangeOptions& options, Session& session) {
  const PlanOptions& given = options.plan;
  if (is_for_stack(given.app, session)) {
    warn_of_idle_flags(options, session);
    return change_stack(options, {plan::Goal::delete_app}, session);
  }
  const bool by_app = !given.app.name.empty();
  if (by_app == given.has_input())
    throw Error("pass either -a, to delete an app, or -f, to delete the objects in files");
  if (by_app && (!given.as_given.placement.into_ns.empty() || !given.map_ns.empty()))
    throw Error("--into-ns and --map-ns apply only to -f");
  if (!given.chart.reference.empty() && given.chart.release_name.empty())
    throw Error("--chart needs --release-name here, since the names of its objects depend on that");
  if (!by_app && given.no_hooks)
    session.console.warn(Diagnostic{"--no-hooks has no effect without -a: only an app has hooks that run"});
  if (!by_app && !given.app.ns.empty()) throw Error("--app-namespace applies only to -a");
  return delete_app(options, session);
}

}  // namespace

int delete_app(const ChangeOptions& options, Session& session) {
  Change change(options, session);
  return change.reporting_errors([&] {
    change.load(options.plan.app.name.empty() ? plan::Goal::delete_objects : plan::Goal::delete_app);
    const deploy::Result& result = change.run();
    const int code = change.conclude(result);
    if (const AppName& app = result.plan.options.app; app.has_record() && !result.app.record && !result.app.kapp) {
      if (const std::string hint = observe::suggest_app(session.client(), app); !hint.empty())
        session.console.notice(hint);
    }
    return code;
  });
}

Command delete_command(Session& session) {
  const auto options = std::make_shared<ChangeOptions>();
  return {
      .name = "delete",
      .summary = "Delete an app, or the objects in files, in safe order",
      .examples = {"davit delete -a shop -n shop", "davit delete -s platform.yaml", "davit delete -f manifests/"},
      .flags = app_flags(options->plan.app, false) + input_flags(options->plan) + stack_run_flags(options->plan.app) +
               writing_flags(*options) +
               Flags{output_flag(session.global), no_hooks_flag(options->plan), ignore_dependents_flag(options->plan),
                     delete_foreign_flag(options->plan)} +
               kapp_selection_flags(options->plan.filter, options->plan.as_given.kapp) + kapp_delete_flags() +
               previous_app_flag(options->plan),
      .run = [options, &session] { return run_delete(*options, session); },
  };
}

}  // namespace davit::cli
