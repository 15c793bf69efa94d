#include "args/flags.hpp"

#include "base/text.hpp"

namespace davit::cli {

Flags operator+(Flags a, const Flags& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Flags rare(Flags flags) {
  for (Flag& flag : flags) flag.rare = true;
  return flags;
}

Flags only(Flags flags, std::initializer_list<std::string_view> names) {
  std::erase_if(flags, [&](const Flag& flag) { return !is_among(long_name(flag), names); });
  return flags;
}

Flags flags_of(plan::Options& options, std::initializer_list<OptionGroup> groups) {
  return table_of(options).flags_of(groups);
}
Flags flags_of(source::Inputs& inputs, std::initializer_list<InputGroup> groups) {
  return table_of(inputs).flags_of(groups);
}

Flag or_variable(std::string variable, Flag flag) {
  flag.variable = std::move(variable);
  return flag;
}

Flags global_flags(GlobalOptions& options) {
  kube::ConfigOptions& connection = options.connection;
  return Flags{
             or_variable("KAPP_NAMESPACE",
                         {"-n,--namespace", &options.ns, "NS", "Namespace of the app, and of objects that name none"}),
             {"-y,--yes", &options.yes, "", "Do not ask"},
             or_variable("KAPP_KUBECONFIG", {"--kubeconfig", &connection.kubeconfig, "FILE",
                                             "Use this file instead of KUBECONFIG or ~/.kube/config"}),
             or_variable("KAPP_KUBECONFIG_CONTEXT", {"--context,--kubeconfig-context", &connection.context, "NAME",
                                                     "Use this context of the kubeconfig"}),
             {"--as", &connection.as_user, "USER", "Act as this user"},
             {"--color", &options.color, "WHEN", "auto, always or never"},
             {"--debug", &options.debug, "", "Trace each request, without its headers or body"},
         } +
         rare({
             {"--as-group", &connection.as_groups, "GROUP", "Act as a member of this group; repeatable"},
             {"--request-timeout", &connection.request_timeout, "DURATION",
              "When to give up on one request, and try it again"},
         }) +
         kapp_global_flags(options);
}

Flags app_flags(AppOptions& options, bool required) {
  return {
      {.names = "-a,--app",
       .value = &options.name,
       .value_name = "NAME",
       .help = "The app",
       .required = required,
       .all_values = &options.names},
      {"--app-namespace", &options.ns, "NS", "Namespace of the app's record, if not that of -n"},
  };
}

Flags stack_flags(AppOptions& options) {
  return {
      {"-s,--stack", &options.stack, "FILE", "All the apps of a stack; -a, which may then be repeated, selects some"},
      {"--target", &options.targets, "NAME", "Only this target of the stack; repeatable"},
      {"-l,--selector", &options.selectors, "LABELS",
       "Only the apps with these labels, as in tier=front; each further one adds apps"},
      {"--var", &options.variables, "NAME=VALUE", "Set a variable of the stack; repeatable"},
      {"--var-file", &options.variable_files, "PATH", "Set the variables in this YAML file; repeatable"},
  };
}

Flags stack_run_flags(AppOptions& options) {
  return stack_flags(options) +
         Flags{{"--with-needs", &options.with_needs, "", "Also the apps and targets that the selected ones need"}} +
         rare({{"--parallel", &options.parallel, "N", "How many apps of the stack to work on at once"}});
}

Flag skip_needs_flag(AppOptions& options) {
  return {"--skip-needs", &options.skip_needs, "", "Go on although a target that this one needs has changes pending"};
}

Flags source_flags(PlanOptions& options) {
  return flags_of(options.inputs, {InputGroup::source, InputGroup::chart, InputGroup::kustomize, InputGroup::timeout});
}

Flags input_flags(PlanOptions& options) {
  return source_flags(options) + flags_of(options.as_given, {OptionGroup::placement});
}

Flags planning_flags(PlanOptions& options) {
  return flags_of(options.as_given,
                  {OptionGroup::planning, OptionGroup::upgrades, OptionGroup::hooks, OptionGroup::settings}) +
         rare(flags_of(options.as_given, {OptionGroup::foreign_objects}));
}

Flags plan_flags(ChangeOptions& options) {
  return Flags{{"-c,--diff-changes", &options.display.changes, "", "Show every object and field change in the plan"}} +
         flags_of(options.plan.as_given, {OptionGroup::thresholds});
}

Flags writing_flags(ChangeOptions& options) {
  return plan_flags(options) + wait_flags(options.plan.as_given) +
         rare({
             {"--diff-run", &options.plan.as_given.preview, "", "Show the plan and write nothing"},
             {"--diff-exit-status", &options.display.diff_exit_status, "",
              "With --diff-run, exit with 2 for no changes and 3 for changes"},
             {"--apply-exit-status", &options.display.apply_exit_status, "",
              "Exit with 2 if nothing was changed and 3 if something was"},
         }) +
         kapp_diff_flags(options);
}

Flags wait_flags(plan::Options& options, const std::string& prefix) {
  Flags flags = flags_of(options, {OptionGroup::waiting}) + kapp_wait_flags();
  for (Flag& flag : flags) flag.names.insert(2, prefix);
  return flags;
}

Flags deploying_flags(DeployOptions& options) {
  PlanOptions& own = options.plan;
  return writing_flags(options) + flags_of(own.as_given, {OptionGroup::history, OptionGroup::rollback}) +
         planning_flags(own) + kapp_selection_flags(own.filter, own.as_given) + kapp_input_flags(own) +
         kapp_log_flags(options);
}

Flag output_flag(GlobalOptions& options, std::vector<std::string> formats) {
  const std::string help = join({formats.begin(), formats.end() - 1}, ", ") + " or " + formats.back();
  return {"-o,--output", &options.output, "FORMAT", help, false, std::move(formats)};
}

Flag all_namespaces_flag(bool& all) { return {"-A,--all-namespaces", &all, "", "In every namespace"}; }

}  // namespace davit::cli
