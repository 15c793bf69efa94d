#include "stack/app_group.hpp"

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
  WaitOptions deleting;  // For the apps that a deploy deletes.
};

// Throws what is wrong with any of the apps.
stack::Plan check_group(const GroupOptions& options, const stack::Folders& folders, StackProgress& progress,
                        Session& session) {
  stack::Options all{.base = request_of(options, plan::Goal::deploy, session.ns_for(options.plan.app)),
                     .connection = session.global.connection};
  all.base.options.remembered.record_labels[std::string(state::app_group_label)] = options.group;
  all.base.assesses_impact = all.base.options.preview || !all.base.thresholds.fail_on.empty();
  Diagnostics warnings;
  stack::Stack group =
      stack::stack_of_group(session.client(), options.group, folders, all.base.options.app.ns, all, warnings);
  session.console.warn(warnings);
  stack::Plan plan = stack::prepare(std::move(group), std::move(all), progress);
  throw_if_any(stack::errors_of(plan));
  return plan;
}

// Each app is shown, approved and concluded by itself, as scripts for kapp expect.
int change_member(const stack::App& app, const GroupOptions& options, const WaitOptions& deleting, Session& session) {
  GroupOptions own = options;
  own.plan.app.name = app.entry.app.name;
  if (app.role == stack::App::Role::deleted) own.waiting = deleting;
  // Planning it again would find that those before it have not run.
  if (own.plan.as_given.preview && app.prepared) return Change(own, session).show(*app.prepared);
  if (app.role == stack::App::Role::deleted) return delete_app(own, session);
  own.plan.inputs.files = texts_at(app.entry.keys, "files");
  own.plan.labels.push_back(fmt::format("{}={}", state::app_group_label, options.group));
  return deploy_app(own, session);
}

int run_group(const GroupOptions& options, const stack::Folders& folders, const WaitOptions& deleting,
              Session& session) {
  StackProgress progress(session.console, session.global);
  const stack::Plan plan = check_group(options, folders, progress, session);
  int worst = exit_success;
  stack::run_in_order(stack::order_of_group(plan), 1, [&](graph::Node node) {
    const int code = change_member(plan.apps[node], options, deleting, session);
    worst = code == exit_error ? code : std::max(code, worst);
    if (stop_signal() == 0) set_writing(false);
    return code != exit_error && stop_signal() == 0;
  });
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
  const Flags placing = placement_flags(options->plan);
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
                       .flags = common + rare(writing_flags(*options) + Flags{no_hooks_flag(options->plan)}) +
                                kapp_delete_flags(),
                       .run = [options, &session] { return delete_group(*options, session); }}},
      .rare = true,
  };
}

}  // namespace davit::cli
