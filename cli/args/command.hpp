// How a command describes itself. Only parser.cpp knows how the command line is read.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "apply/limits.hpp"
#include "base/time.hpp"
#include "kube/kubeconfig.hpp"
#include "state/stored_input.hpp"

namespace davit::cli {

// How a run waits. app-group has a second one, for the apps that it deletes.
struct WaitOptions {
  bool wait = true;
  apply::Limits limits;
  Duration resource_timeout{};
};

struct FilterFlags {
  std::string expression;
  std::string age;
  std::map<std::string, std::vector<std::string>> lists;  // By their keys in a filter.
};

// Every value that a flag can set. A command reads only those of its own flags.
struct Arguments {
  std::set<std::string> given;  // The long names of the flags on the command line.

  kube::ConfigOptions connection;
  std::string ns;
  std::string color = "auto";
  std::string output = "text";
  bool yes = false;
  bool debug = false;
  bool server_warnings = true;
  bool kapp_json = false;
  bool tty = true;
  std::vector<std::string> columns;

  std::string app;
  std::string app_ns;
  std::vector<std::string> files;
  std::string into_ns;
  std::vector<std::string> map_ns;
  FilterFlags filter;
  compat::Options kapp;

  bool check = true;
  bool skip_unserved = false;
  bool delete_foreign = false;
  bool take_over = false;
  bool revert_edits = false;
  std::string update_strategy;
  std::optional<bool> guard;
  std::vector<std::string> account_annotations;
  std::vector<std::string> labels;
  std::vector<std::string> preflights;
  WaitOptions pace;

  std::string message;
  std::int64_t history_max = state::usual_history;
  bool rollback_on_failure = false;
  std::optional<std::int64_t> revision;
  std::string plan_file;
  std::string metadata_file;
  bool logs = true;
  bool all_logs = false;

  bool diff_run = false;
  bool diff_changes = false;
  bool diff_yaml = false;
  bool diff_summary = true;
  std::int64_t diff_context = 2;
  bool diff_exit_status = false;
  bool apply_exit_status = false;
  bool exit_code = false;

  bool all_namespaces = false;
  bool delete_order = false;
  std::string why;
  bool tree = false;
  bool raw = false;
  bool status = false;
  bool managed_fields = false;

  bool follow = false;
  std::int64_t lines = 10;
  std::string pod_name;
  std::vector<std::string> containers;
  bool container_tag = true;

  std::string new_name;
  std::string new_ns;
  std::string before;
  std::string after;
  std::int64_t most_changes = state::longest_history;
  std::string group;
  std::string directory;
  WaitOptions delete_pace;
  std::string shell;

  std::string account;
  bool escalate = false;
  bool for_controller = false;
  bool offline = false;
  bool as_kubeconfig = false;
  Duration token_lifetime = std::chrono::hours(1);
};

struct Flag {
  // The targets of flags that are accepted only for the sake of kapp's scripts. `help` gives the reason.
  struct NoEffect {};
  struct Refused {};  // When it is true.

  using Target = std::variant<bool*, std::optional<bool>*, std::string*, std::vector<std::string>*, Duration*,
                              std::size_t*, std::int64_t*, std::optional<std::int64_t>*, NoEffect, Refused>;

  std::string names;  // "-a,--app"; without dashes, a positional argument.
  Target target;
  std::string value_name;  // Empty for a boolean.
  std::string help;
  bool required = false;
  std::vector<std::string> choices;
  std::string variable;  // Of the environment; it stands in when the flag is not given.
  bool rare = false;     // Only --help-all lists it.
};

using Flags = std::vector<Flag>;

class Console;

struct Command {
  std::string name;
  std::vector<std::string> aliases;
  std::string summary;
  std::vector<std::string> examples;
  Flags flags;
  std::function<int(const Arguments&, Console&)> run;  // Returns the exit code. None for a group of commands.
  std::vector<Command> subcommands;
  bool rare = false;
  std::string instead;  // For a command of kapp's that davit lacks: what to use.

  [[nodiscard]] bool is_called(std::string_view word) const {
    return word == name || std::ranges::find(aliases, word) != aliases.end();
  }
};

enum ExitCode : unsigned char {
  exit_success = 0,
  exit_error = 1,
  exit_no_changes = 2,
  exit_changes = 3,
  exit_signalled = 128,  // Plus the number of the signal.
};

// The flags of each point into `arguments`.
Command deploy_command(Arguments& arguments);
Command diff_command(Arguments& arguments);
Command delete_command(Arguments& arguments);
Command graph_command(Arguments& arguments);
Command list_command(Arguments& arguments);
Command inspect_command(Arguments& arguments);
Command logs_command(Arguments& arguments);
Command history_command(Arguments& arguments);
Command rollback_command(Arguments& arguments);
Command rename_command(Arguments& arguments);
Command label_command(Arguments& arguments);
Command app_change_command(Arguments& arguments);
Command app_group_command(Arguments& arguments);
Command completion_command(Arguments& arguments);
Command rbac_command(Arguments& arguments);
Command guard_command(Arguments& arguments);
Command service_account_command(Arguments& arguments);
Command version_command();

}  // namespace davit::cli
