#include "app/apps.hpp"
#include "flags.hpp"
#include "session.hpp"

namespace davit::cli {
namespace {

int run_label(const Arguments& arguments, Console& console) {
  const auto client = connect(arguments, console);
  const AppName name = app_named(arguments, *client);
  const app::Situation situation = app::survey(*client, name);
  app::require_app(*client, situation, name);
  console.out() << console.out_style()(app::label_of(situation));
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
