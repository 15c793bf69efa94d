#include "args/flags.hpp"
#include "commands/change.hpp"
#include "commands/commands.hpp"
#include "commands/stack.hpp"

namespace davit::cli {
namespace {

struct ReleaseOptions : ChangeOptions {
  std::string to;
};

int run_release(ReleaseOptions& options, Session& session) {
  plan::Options& given = options.plan.as_given;
  given.release = options.to.empty() ? plan::Release::forget : plan::Release::to_helm;
  given.runs_hooks = false;
  // The objects stay, so no app loses what it needs.
  given.ignores_dependents = true;
  if (is_for_stack(options.plan.app, session)) return change_stack(options, {plan::Goal::delete_app}, session);
  require(session.global, "--app", !options.plan.app.name.empty());
  if (!AppName{.name = options.plan.app.name}.has_record())
    throw Error("only an app that has a record can be released");
  return delete_app(options, session);
}

}  // namespace

Command release_command(Session& session) {
  const auto options = std::make_shared<ReleaseOptions>();
  const Flags own = {{"--to", &options->to, "TOOL", "helm, to leave a Helm release", false, {"helm"}},
                     output_flag(session.global)};
  return {
      .name = "release",
      .summary = "Forget an app and leave its objects running, as they are or to Helm",
      .examples = {"davit release -a shop -n shop", "davit release -s platform.yaml --to helm"},
      .flags = app_flags(options->plan.app, false) + stack_flags(options->plan.app) + own +
               only(writing_flags(*options), {"--lock-timeout", "--diff-run"}),
      .run = [options, &session] { return run_release(*options, session); },
  };
}

}  // namespace davit::cli
