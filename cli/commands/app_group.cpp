#include "stack/app_group.hpp"

#include <fmt/core.h>

#include "args/flags.hpp"
#include "commands/change.hpp"
#include "commands/commands.hpp"
#include "stack/prepare.hpp"
#include "ui/signals.hpp"
#include "ui/stack_progress.hpp"

namespace davit::cli {
namespace {

struct GroupOptions : DeployOptions {
  std::string group;
  std::string directory;
  plan::Options deleting;  // For the apps that a deploy deletes.
};

// Throws what is wrong with any of the apps.
stack::Plan check_group(const GroupOptions& options, const stack::Folders& folders, StackProgress& progress,
                        Session& session) {
  stack::Options all{.base = request_of(options, plan::Goal::deploy, session.ns_for(options.plan.app)),
                     .connection = session.global.connection,
                     .listeners = session.console.listeners(session.global)};
  all.base.options.remembered.record_labels[std::string(state::app_group_label)] = options.group;
  all.base.assesses_impact = all.base.options.preview || !all.base.options.thresholds.fail_on.empty();
  Diagnostics warnings;
  const stack::Stack group =
      stack::stack_of_group(session.client(), options.group, folders, all.base.options.app.ns, all, warnings);
  session.console.warn(warnings);
  stack::Plan plan = stack::prepare(group, all, progress.listener());
  throw_if_any(stack::errors_of(plan));
  return plan;
}

// Each app is shown, approved and concluded by itself, as scripts for kapp expect.
int change_member(const stack::App& app, const deploy::Prepared* shown, GroupOptions own, const plan::Options& deleting,
                  Session& session) {
  plan::Options& given = own.plan.as_given;
  own.plan.app.name = app.entry.app.name;
  // Planning it again would find that those before it have not run.
  if (given.preview && shown != nullptr) return change_app(own, session, [&](deploy::Reporter&) { return *shown; });
  if (app.role == stack::App::Role::deleted) {
    std::tie(given.wait, given.limits, given.kapp.resource_timeout) =
        std::tie(deleting.wait, deleting.limits, deleting.kapp.resource_timeout);
    return delete_app(own, session);
  }
  own.plan.inputs.files = app.entry.inputs.files;
  given.remembered.record_labels[std::string(state::app_group_label)] = own.group;
  return deploy_app(own, session, plan_from_flags(own, plan::Goal::deploy, session));
}

int run_group(const GroupOptions& options, const stack::Folders& folders, const plan::Options& deleting,
              Session& session) {
  StackProgress progress(session.console);
  const stack::Plan plan = check_group(options, folders, progress, session);
  int worst = exit_success;
  // Those of the folders by name, then the others, in reverse.
  for (std::size_t index = 0; index < plan.apps.size() && worst != exit_error && stop_signal() == 0; ++index) {
    const int code = change_member(plan.apps[index], plan.plan_of(index), options, deleting, session);
    worst = code == exit_error ? code : std::max(code, worst);
    if (stop_signal() == 0) set_writing(false);
  }
  return stop_signal() != 0 ? exit_signalled + stop_signal() : worst;
}

int deploy_group(const GroupOptions& options, Session& session) {
  return run_group(options, stack::folders_of(options.group, options.directory, options.plan.as_given.kapp.allow_empty),
                   options.deleting, session);
}

int delete_group(const GroupOptions& options, Session& session) {
  return run_group(options, {}, options.plan.as_given, session);
}

}  // namespace

Command app_group_command(Session& session) {
  const auto options = std::make_shared<GroupOptions>();
  const Flags common =
      Flags{{"-g,--group", &options->group, "NAME", "The group", true}, app_flags(options->plan.app, false).back()};
  const Flags placing = flags_of(options->plan.as_given, {OptionGroup::placement});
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
                       .flags = common +
                                rare(writing_flags(*options) + flags_of(options->plan.as_given, {OptionGroup::hooks})) +
                                kapp_delete_flags(),
                       .run = [options, &session] { return delete_group(*options, session); }}},
      .rare = true,
  };
}

}  // namespace davit::cli
