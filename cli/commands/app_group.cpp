#include "stack/app_group.hpp"

#include "args/flags.hpp"
#include "commands/change.hpp"
#include "commands/commands.hpp"
#include "ui/signals.hpp"

namespace davit::cli {
namespace {

struct GroupOptions : DeployOptions {
  std::string group;
  std::string directory;
  WaitOptions deleting;  // For the apps that a deploy deletes.
};

int run_group(const GroupOptions& options, const stack::Folders& folders, const WaitOptions& deleting,
              Session& session) {
  int worst = exit_success;
  const auto goes_on = [&](int code) {
    worst = code == exit_error ? code : std::max(code, worst);
    if (stop_signal() == 0) set_writing(false);
    return code != exit_error && stop_signal() == 0;
  };
  const auto deploy = [&](const std::string& app, const std::string& folder, const std::string& label) {
    GroupOptions own = options;
    own.plan.app.name = app;
    own.plan.files = {folder};
    own.plan.labels.push_back(label);
    return goes_on(deploy_app(own, session));
  };
  const auto list = [&] {
    Diagnostics warnings;
    std::vector<status::AppSummary> apps =
        status::list_apps(session.client(), session.app(options.plan.app).ns, warnings);
    session.console.warn(warnings);
    return apps;
  };
  const auto remove = [&](const std::string& app) {
    GroupOptions own = options;
    own.plan.app.name = app;
    own.waiting = deleting;
    return goes_on(delete_app(own, session));
  };
  stack::run_group(options.group, folders, {deploy, list, remove});
  return stop_signal() != 0 ? exit_signalled + stop_signal() : worst;
}

int deploy_group(const GroupOptions& options, Session& session) {
  return run_group(options, stack::folders_of(options.group, options.directory, options.plan.as_given.kapp.allow_empty),
                   options.deleting, session);
}

int delete_group(const GroupOptions& options, Session& session) {
  return run_group(options, {}, options.waiting, session);
}

}  // namespace

Command app_group_command(Session& session) {
  const auto options = std::make_shared<GroupOptions>();
  const Flags common =
      Flags{{"-g,--group", &options->group, "NAME", "The group", true}, app_flags(options->plan.app, false).back()};
  Flags placing = input_flags(options->plan, false);
  placing.erase(placing.begin());
  return {
      .name = "app-group",
      .aliases = {"ag", "appgroup"},
      .summary = "Deploy each folder of a folder as an app of its own",
      .examples = {"davit app-group deploy -g platform -d apps/"},
      .subcommands = {{.name = "deploy",
                       .aliases = {"d", "dep"},
                       .summary = "Deploy each folder as the app GROUP-FOLDER, and delete the apps that have none",
                       .examples = {"davit app-group deploy -g platform -d apps/"},
                       .flags = common +
                                Flags{{"-d,--directory", &options->directory, "DIR", "The folder of folders", true}} +
                                rare(placing + deploying_flags(*options) + wait_flags(options->deleting, "delete-") +
                                     kapp_delete_flags("delete-")),
                       .run = [options, &session] { return deploy_group(*options, session); }},
                      {.name = "delete",
                       .summary = "Delete every app of a group",
                       .examples = {"davit app-group delete -g platform"},
                       .flags = common + rare(writing_flags(*options)) + kapp_delete_flags(),
                       .run = [options, &session] { return delete_group(*options, session); }}},
      .rare = true,
  };
}

}  // namespace davit::cli
