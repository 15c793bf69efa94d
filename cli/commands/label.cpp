#include "args/flags.hpp"
#include "commands/commands.hpp"
#include "status/list_apps.hpp"

namespace davit::cli {
namespace {

int run_label(const AppOptions& options, Session& session) {
  kube::Client& client = session.client();
  const AppName name = session.app(options);
  const observe::AppState app_state = observe::load_app_state(client, name);
  observe::require_app(client, app_state, name);
  session.console.out() << session.console.out_style()(status::label_of(app_state));
  return exit_success;
}

}  // namespace

Command label_command(Session& session) {
  const auto options = std::make_shared<AppOptions>();
  return {
      .name = "label",
      .summary = "Print the label that an app's objects have",
      .examples = {"kubectl get deployments -l \"$(davit label -a shop)\""},
      .flags = app_flags(*options, true),
      .run = [options, &session] { return run_label(*options, session); },
      .rare = true,
  };
}

}  // namespace davit::cli
