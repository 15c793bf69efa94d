#include "args/flags.hpp"
#include "commands/change.hpp"
#include "commands/commands.hpp"

namespace davit::cli {
namespace {

int run_delete(const ChangeOptions& options, Session& session) {
  const PlanOptions& given = options.plan;
  const bool by_app = !given.app.name.empty();
  if (by_app != given.files.empty())
    throw Error("pass either -a, to delete an app, or -f, to delete the objects in files");
  if (by_app && (!given.as_given.into_ns.empty() || !given.map_ns.empty()))
    throw Error("--into-ns and --map-ns apply only to -f");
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
      .examples = {"davit delete -a shop -n shop", "davit delete -f manifests/"},
      .flags = app_flags(options->plan.app, false) + input_flags(options->plan, false) + writing_flags(*options) +
               Flags{output_flag(session.global), delete_foreign_flag(options->plan)} +
               kapp_selection_flags(options->plan.filter, options->plan.as_given.kapp) + kapp_delete_flags() +
               previous_app_flag(options->plan),
      .run = [options, &session] { return run_delete(*options, session); },
  };
}

}  // namespace davit::cli
