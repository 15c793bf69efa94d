// The flags that several commands share.
#pragma once

#include "args/options.hpp"

namespace davit::cli {

Flags operator+(Flags a, const Flags& b);
// The same flags, listed only by --help-all.
Flags rare(Flags flags);

// `variable` of the environment stands in for the flag when that is not given.
Flag or_variable(std::string variable, Flag flag);

Flags global_flags(GlobalOptions& options);
Flags app_flags(AppOptions& options, bool required);
Flags stack_flags(AppOptions& options);
// The same, for a command that works out which apps need which.
Flags stack_run_flags(AppOptions& options);
Flag ignore_dependents_flag(PlanOptions& options);
// Where manifests come from, the part of that which needs --chart, and where their objects go.
Flags source_flags(PlanOptions& options);
Flags chart_flags(PlanOptions& options);
Flags placement_flags(PlanOptions& options);
// The first and the last together.
Flags input_flags(PlanOptions& options);
Flag regenerate_flag(PlanOptions& options);
Flag no_hooks_flag(PlanOptions& options);
// What shapes a deploy's plan, and so a diff's too.
Flags planning_flags(PlanOptions& options);
Flags settings_flags(PlanOptions& options);
Flags plan_flags(ChangeOptions& options);
Flags writing_flags(ChangeOptions& options);
// `prefix` goes before each name.
Flags wait_flags(WaitOptions& options, const std::string& prefix = "");
Flags history_flags(ChangeOptions& options);
// All that deploy and app-group deploy have in common.
Flags deploying_flags(DeployOptions& options);
Flag output_flag(GlobalOptions& options, std::vector<std::string> formats = {"text", "json"});
Flag delete_foreign_flag(PlanOptions& options);
Flag all_namespaces_flag(bool& all);

// The flags that are there for the sake of scripts written for kapp. Only --help-all lists them.
Flags kapp_global_flags(GlobalOptions& options);
Flags kapp_diff_flags(ChangeOptions& options);
Flags kapp_wait_flags(WaitOptions& options);
// Filters, and how objects are discovered.
Flags kapp_selection_flags(FilterOptions& filter, plan::KappOptions& kapp);
// What a deploy may take in, and take over.
Flags kapp_input_flags(PlanOptions& options);
Flags kapp_log_flags(DeployOptions& options);
Flags kapp_list_flags(FilterOptions& options);
// `prefix` goes before each name.
Flags kapp_delete_flags(const std::string& prefix = "");
Flags previous_app_flag(PlanOptions& options);

}  // namespace davit::cli
