#include "accounts/generate.hpp"
#include "args/flags.hpp"
#include "args/options.hpp"
#include "commands/session.hpp"

namespace davit::cli {
namespace {

int print_guards(const Arguments& arguments, Console& console) {
  const Objects guards = accounts::guards_for(options_of(arguments, plan::Goal::deploy, context_namespace(arguments)),
                                              load_documents(arguments, console));
  if (guards.empty()) console.notice("There is nothing to guard: no custom resource names an account.");
  print_manifests(guards, console);
  return exit_success;
}

}  // namespace

Command guard_command(Arguments& arguments) {
  return {
      .name = "guard",
      .summary = "Print admission policies that protect the accounts of custom resources",
      .examples = {"davit guard -f manifests/ | kubectl apply -f -"},
      .flags = input_flags(arguments, true),
      .run = print_guards,
  };
}

}  // namespace davit::cli
