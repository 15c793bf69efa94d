#include "accounts/generate.hpp"
#include "args/flags.hpp"
#include "commands/commands.hpp"

namespace davit::cli {
namespace {

int print_guards(const PlanOptions& options, Session& session) {
  const Objects guards = accounts::guards_for(session.desired_state(options, /*asks_cluster=*/false));
  if (guards.empty()) session.console.notice("There is nothing to guard: no custom resource names an account.");
  session.console.print_manifests(guards);
  return exit_success;
}

}  // namespace

Command guard_command(Session& session) {
  const auto options = std::make_shared<PlanOptions>();
  return {
      .name = "guard",
      .summary = "Print admission policies that protect the accounts of custom resources",
      .examples = {"davit guard -f manifests/ | kubectl apply -f -"},
      .flags = input_flags(*options),
      .run = [options, &session] { return print_guards(*options, session); },
  };
}

}  // namespace davit::cli
