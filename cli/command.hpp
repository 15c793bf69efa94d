// How a command describes itself. Only parser.cpp knows how the command line is read.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "app/limits.hpp"
#include "base/time.hpp"
#include "kube/kubeconfig.hpp"

namespace davit::cli {

// Every value that a flag can set. A command reads only those of its own flags.
struct Arguments {
  kube::ConfigOptions connection;
  std::string ns;
  std::string color = "auto";

  std::string app;
  std::string app_ns;
  std::vector<std::string> files;
  std::string into_ns;
  std::vector<std::string> map_ns;

  bool yes = false;
  bool wait = true;
  bool check = true;
  bool skip_unserved = false;
  bool delete_foreign = false;
  bool take_over = false;
  bool revert_edits = false;
  std::string update_strategy;
  std::optional<bool> guard;
  std::vector<std::string> account_annotations;
  app::Limits limits;

  bool diff_run = false;
  bool diff_changes = false;
  bool diff_exit_status = false;
  bool apply_exit_status = false;
  bool exit_code = false;

  bool all_namespaces = false;
  bool delete_order = false;
  std::string account;
  bool escalate = false;
  bool for_controller = false;
  bool offline = false;
  bool as_kubeconfig = false;
  Duration token_lifetime = std::chrono::hours(1);
};

struct Flag {
  using Target =
      std::variant<bool*, std::optional<bool>*, std::string*, std::vector<std::string>*, Duration*, std::size_t*>;

  std::string names;  // "-a,--app"; without dashes, a positional argument.
  Target target;
  std::string value_name;  // Empty for a boolean.
  std::string help;
  bool required = false;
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
Command rbac_command(Arguments& arguments);
Command guard_command(Arguments& arguments);
Command service_account_command(Arguments& arguments);
Command version_command();

}  // namespace davit::cli
