#include "args/flags.hpp"
#include "commands/session.hpp"
#include "status/list_apps.hpp"

namespace davit::cli {
namespace {

int run_label(const Arguments& arguments, Console& console) {
  const auto client = connect(arguments, console);
  const AppName name = app_named(arguments, *client);
  const observe::AppState app_state = observe::load_app_state(*client, name);
  observe::require_app(*client, app_state, name);
  console.out() << console.out_style()(status::label_of(app_state));
  return exit_success;
}

}  // namespace

Command label_command(Arguments& arguments) {
  return {
      .name = "label",
      .summary = "Print the label that an app's objects have",
      .examples = {"kubectl get deployments -l \"$(davit label -a shop)\""},
      .flags = app_flags(arguments, true),
      .run = run_label,
      .rare = true,
  };
}

}  // namespace davit::cli
