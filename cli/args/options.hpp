// The values of the flags that several commands share, and what they mean to the library. Each function throws if one
// is malformed.
#pragma once

#include "args/command.hpp"
#include "deploy/request.hpp"
#include "plan/option_table.hpp"

namespace davit::cli {

struct GlobalOptions {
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
};

struct AppOptions {
  std::string name;
  std::string ns;

  // With a stack, -a may be repeated, and selects.
  std::string stack;
  std::vector<std::string> names;
  std::vector<std::string> targets;
  std::vector<std::string> selectors;
  std::vector<std::string> variables;
  std::vector<std::string> variable_files;
  bool with_needs = false;
  bool skip_needs = false;
  std::size_t parallel = 64;
};

struct FilterOptions {
  std::string expression;
  std::string age;
  std::map<std::string, std::vector<std::string>> lists;  // By their keys in a filter.
};

struct PlanOptions {
  plan::Options as_given;
  AppOptions app;
  source::Inputs inputs;
  FilterOptions filter;
  std::vector<std::string> preflights;
};

struct DisplayOptions {
  bool changes = false;
  bool yaml = false;
  bool summary = true;
  std::int64_t context = 2;
  bool exit_code = false;
  bool diff_exit_status = false;
  bool apply_exit_status = false;
  std::string base;  // Names the revision that stands in for the cluster.
};

// Of every command that makes a plan to run.
struct ChangeOptions {
  PlanOptions plan;
  DisplayOptions display;
  std::string plan_file;
  bool logs = true;
  bool all_logs = false;
};

struct DeployOptions : ChangeOptions {
  std::string metadata_file;
};

using plan::checked_namespace;
// NAME or NAMESPACE/NAME.
ObjectId account_named(const std::string& text, const std::string& usual_ns);

// `ns` is that of -n, or else of the context.
AppName app_of(const AppOptions& given, const std::string& ns);
plan::Options options_of(const PlanOptions& given, plan::Goal goal, const std::string& ns);
// Without its source.
deploy::Request request_of(const ChangeOptions& given, plan::Goal goal, const std::string& ns);
// As JSON; empty if there is none.
std::string filter_of(const FilterOptions& given);

// For the flags that make no sense without one.
void require_record(const AppName& app);
// For a flag that is required only in some uses of a command.
void require(const GlobalOptions& global, const std::string& flag, bool has_value);
// Throws unless there are manifests to read.
void require_input(const PlanOptions& given);
// Throws if one of the flags was given.
void forbid(const GlobalOptions& global, const Flags& flags, const std::string& reason);

}  // namespace davit::cli
