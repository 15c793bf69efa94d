// The flags that several commands share. Those of a run and of its sources come from the library's tables.
#pragma once

#include "args/command.hpp"
#include "args/options.hpp"

namespace davit::cli {

using plan::OptionGroup;
using source::InputGroup;

Flags operator+(Flags a, const Flags& b);

// The same flags, listed only by --help-all.
Flags rare(Flags flags);
Flags only(Flags flags, std::initializer_list<std::string_view> names);
// `variable` of the environment stands in for the flag when that is not given.
Flag or_variable(std::string variable, Flag flag);

Flags flags_of(plan::Options& options, std::initializer_list<OptionGroup> groups);
Flags flags_of(source::Inputs& inputs, std::initializer_list<InputGroup> groups);

Flags global_flags(GlobalOptions& options);
Flags app_flags(AppOptions& options, bool required);
Flags stack_flags(AppOptions& options);
// The same, for a command that works out which apps need which.
Flags stack_run_flags(AppOptions& options);
Flag skip_needs_flag(AppOptions& options);

// Where manifests come from.
Flags source_flags(PlanOptions& options);
// The same, and where their objects go.
Flags input_flags(PlanOptions& options);
// What shapes a deploy's plan, and so a diff's too.
Flags planning_flags(PlanOptions& options);
Flags plan_flags(ChangeOptions& options);
Flags writing_flags(ChangeOptions& options);
// `prefix` goes before each name.
Flags wait_flags(plan::Options& options, const std::string& prefix = "");
// All that deploy and app-group deploy have in common.
Flags deploying_flags(DeployOptions& options);

Flag output_flag(GlobalOptions& options, std::vector<std::string> formats = {"text", "json"});
Flag all_namespaces_flag(bool& all);

// The flags that are there for the sake of scripts written for kapp. Only --help-all lists them.
Flags kapp_global_flags(GlobalOptions& options);
Flags kapp_diff_flags(ChangeOptions& options);
Flags kapp_wait_flags();
// Filters, and how objects are discovered.
Flags kapp_selection_flags(FilterOptions& filter, plan::Options& options);
// What a deploy may take in, and take over.
Flags kapp_input_flags(PlanOptions& options);
Flags kapp_log_flags(DeployOptions& options);
Flags kapp_list_flags(FilterOptions& options);
// `prefix` goes before each name.
Flags kapp_delete_flags(const std::string& prefix = "");

}  // namespace davit::cli
