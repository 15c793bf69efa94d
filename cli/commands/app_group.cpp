#include <algorithm>
#include <filesystem>
#include <map>

#include <fmt/core.h>

#include "args/flags.hpp"
#include "args/kapp_flags.hpp"
#include "args/options.hpp"
#include "commands/change.hpp"
#include "commands/session.hpp"
#include "status/list_apps.hpp"
#include "ui/signals.hpp"

namespace davit::cli {
namespace {

// Runs one change after another, up to the first that fails.
class GroupRun {
 public:
  GroupRun(const Arguments& arguments, Console& console) : arguments_(arguments), console_(console) {
    check_app_name(arguments.group);
  }

  void deploy(const std::string& app, const std::string& folder) {
    Arguments own = arguments_;
    own.app = app;
    own.files = {folder};
    own.labels.push_back(fmt::format("{}={}", state::app_group_label, arguments_.group));
    change(own, plan::Goal::deploy);
  }

  void delete_all_but(const std::map<std::string, std::string>& kept, const WaitOptions& pace) {
    if (has_failed()) return;
    const auto client = connect(arguments_, console_);
    Diagnostics warnings;
    const std::vector<status::AppSummary> apps =
        status::list_apps(*client, app_named(arguments_, *client).ns, warnings);
    console_.warn(warnings);
    for (const status::AppSummary& each : apps) {
      if (each.record.label(state::app_group_label) != arguments_.group || kept.contains(each.name.name)) continue;
      Arguments own = arguments_;
      own.app = each.name.name;
      own.pace = pace;
      own.rollback_on_failure = false;
      change(own, plan::Goal::delete_app);
    }
  }

  [[nodiscard]] int exit_code() const { return stop_signal() != 0 ? exit_signalled + stop_signal() : code_; }

 private:
  [[nodiscard]] bool has_failed() const { return code_ == exit_error || stop_signal() != 0; }

  void change(const Arguments& own, plan::Goal goal) {
    if (has_failed()) return;
    const int code = run_change(own, goal, Source::files, console_);
    code_ = code == exit_error ? code : std::max(code, code_);
    if (stop_signal() == 0) set_writing(false);
  }

  const Arguments& arguments_;
  Console& console_;
  int code_ = exit_success;
};

int deploy_group(const Arguments& arguments, Console& console) {
  namespace fs = std::filesystem;
  GroupRun group(arguments, console);
  std::map<std::string, std::string> folders;
  std::error_code error;
  for (fs::directory_iterator entry(arguments.directory, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (std::error_code ignored; name.starts_with('.') || !entry->is_directory(ignored)) continue;
    check_app_name(folders.emplace(arguments.group + "-" + name, entry->path().string()).first->first);
  }
  if (error) throw Error("cannot read it: " + error.message(), "", {arguments.directory});
  if (folders.empty() && !arguments.kapp.allow_empty) {
    throw Error("it holds no folder", "To remove the group, use davit app-group delete.", {arguments.directory});
  }
  for (const auto& [app, folder] : folders) group.deploy(app, folder);
  group.delete_all_but(folders, arguments.delete_pace);
  return group.exit_code();
}

int delete_group(const Arguments& arguments, Console& console) {
  GroupRun group(arguments, console);
  group.delete_all_but({}, arguments.pace);
  return group.exit_code();
}

}  // namespace

Command app_group_command(Arguments& arguments) {
  const Flags common =
      Flags{{"-g,--group", &arguments.group, "NAME", "The group", true}, app_flags(arguments, false).back()};
  Flags placing = input_flags(arguments, false);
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
                                Flags{{"-d,--directory", &arguments.directory, "DIR", "The folder of folders", true}} +
                                rare(placing + deploying_flags(arguments) +
                                     pace_flags(arguments.delete_pace, "delete-") + kapp_delete_flags("delete-")),
                       .run = deploy_group},
                      {.name = "delete",
                       .summary = "Delete every app of a group",
                       .examples = {"davit app-group delete -g platform"},
                       .flags = common + rare(writing_flags(arguments)) + kapp_delete_flags(),
                       .run = delete_group}},
      .rare = true,
  };
}

}  // namespace davit::cli
