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
       .target = &options.name,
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
  };
}

Flags stack_run_flags(AppOptions& options) {
  return stack_flags(options) +
         Flags{{"--with-needs", &options.with_needs, "", "Also the apps and targets that the selected ones need"}} +
         rare({{"--parallel", &options.parallel, "N", "How many apps of the stack to work on at once"}});
}

Flag ignore_dependents_flag(PlanOptions& options) {
  return {"--ignore-dependents", &options.as_given.ignores_dependents, "",
          "Delete an app although others of its stack need it"};
}

Flags chart_flags(PlanOptions& options) {
  source::ChartOptions& chart = options.chart;
  return Flags{
             {"--repo", &chart.repository, "URL", "The repository that has the chart"},
             {"--chart-version", &chart.version, "VERSION",
              "Its version, or a range; an exact one is fetched only once"},
             {"--values", &chart.values, "PATH", "A file of values, which may be encrypted with SOPS; repeatable"},
             {"--set", &chart.set, "NAME=VALUE", "Set values, as for Helm; repeatable"},
         } +
         rare({
             {"--set-string", &chart.set_string, "NAME=VALUE", "The same, always as strings"},
             {"--set-file", &chart.set_file, "NAME=FILE", "The same, to the content of a file"},
             {"--release-name", &chart.release_name, "NAME", "The name that the chart sees, if not the app's"},
             {"--plain-http", &chart.plain_http, "", "Reach the chart's OCI registry without TLS"},
         });
}

Flags source_flags(PlanOptions& options) {
  source::Inputs& inputs = options.inputs;
  return Flags{
             {"-f,--file", &inputs.files, "PATH",
              "A file, a folder, an https URL, or - for standard input; repeatable"},
             {"-k,--kustomize", &inputs.kustomizations, "PATH", "The folder of a kustomization; repeatable"},
             {"--chart", &options.chart.reference, "REF",
              "A Helm chart: a folder, a .tgz, oci://..., or a name with --repo"},
         } +
         chart_flags(options) +
         rare({
             {"--kustomize-option", &inputs.kustomize_options, "ARGUMENT",
              "Pass this on to kustomize, as in =--enable-helm; repeatable"},
             {"--render-timeout", &inputs.timeout, "DURATION", "How long helm, kustomize or sops may take each time"},
         });
}

Flags input_flags(PlanOptions& options) { return source_flags(options) + placement_flags(options); }

Flag regenerate_flag(PlanOptions& options) {
  return {"--regenerate", &options.regenerated, "",
          "Take a chart's new random values; with =KIND/NAME[:FIELD], only those"};
}

Flag no_hooks_flag(PlanOptions& options) {
  return {"--no-hooks", &options.no_hooks, "", "Run no hooks of Helm or Argo CD"};
}

Flags placement_flags(PlanOptions& options) {
  return {
      {"--into-ns", &options.as_given.placement.into_ns, "NS", "Put every namespaced object into this namespace"},
      {"--map-ns", &options.map_ns, "SRC=DST", "Move the objects of one namespace to another; repeatable"},
  };
}

Flags settings_flags(PlanOptions& options) {
  return {
      {"--sa-annotation", &options.account_annotations, "SPEC",
       "[NS/]NAME:KEY=VALUE annotates a ServiceAccount; remembered until NAME:KEY-"},
      {"--guard", &options.as_given.remembered.guard, "",
       "Keep others from deleting what custom resources act as; remembered"},
  };
}

Flags planning_flags(PlanOptions& options) {
  return Flags{
             {"--take-over", &options.as_given.take_over, "",
              "Make what kubectl or Helm made the app's own, to change and to delete"},
             {"--revert-edits", &options.as_given.revert_edits, "",
              "Remove the fields that were added by hand with kubectl"},
             {"--skip-unserved", &options.as_given.skip_unserved, "",
              "Leave out objects whose API this cluster does not serve"},
             {"--create-namespace", &options.as_given.create_namespace, "",
              "Make the namespace if it is missing; it is not deleted with the app"},
             no_hooks_flag(options),
         } +
         settings_flags(options) +
         rare({
             {"--check", &options.as_given.check_creates, "", "Dry-run new objects first; --check=false skips that"},
             {"--apply-default-update-strategy", &options.update_strategy, "NAME",
              "fallback-on-replace, always-replace or skip, for objects that name no strategy"},
             delete_foreign_flag(options),
         });
}

Flags plan_flags(ChangeOptions& options) {
  return {
      {"-c,--diff-changes", &options.display.changes, "", "Show every object and field change in the plan"},
      {"--fail-on", &options.fail_on, "CODES",
       "Stop before any write if the plan has such a finding, as in data-loss,downtime"},
      {"--max-deletes", &options.max_deletes, "N",
       "Stop before any write if the plan deletes or replaces more objects"},
  };
}

Flags writing_flags(ChangeOptions& options) {
  return plan_flags(options) + wait_flags(options.waiting) +
         rare({
             {"--diff-run", &options.plan.as_given.preview, "", "Show the plan and write nothing"},
             {"--diff-exit-status", &options.display.diff_exit_status, "",
              "With --diff-run, exit with 2 for no changes and 3 for changes"},
             {"--apply-exit-status", &options.display.apply_exit_status, "",
              "Exit with 2 if nothing was changed and 3 if something was"},
         }) +
         kapp_diff_flags(options);
}

Flags wait_flags(WaitOptions& options, const std::string& prefix) {
  Flags flags =
      Flags{
          {"--wait", &options.wait, "",
           "Wait until objects are ready or gone; with --wait=false, only where order needs it"},
          {"--wait-timeout", &options.limits.wait_timeout, "DURATION", "How long to wait for any one object"},
          {"--lock-timeout", &options.limits.lock_timeout, "DURATION",
           "How long to queue behind another run of this app"},
      } +
      rare({
          {"--fail-early", &options.limits.fail_early, "", "Stop waiting for a workload whose pods cannot start"},
          {"--apply-concurrency", &options.limits.concurrency, "N", "How many writes to have under way, up to 64"},
      }) +
      kapp_wait_flags(options);
  for (Flag& flag : flags) flag.names.insert(2, prefix);
  return flags;
}

Flags history_flags(ChangeOptions& options) {
  return Flags{{"--message", &options.message, "TEXT", "A note for the app's history"}} +
         rare({{"--history-max,--app-changes-max-to-keep", &options.history_max, "N",
                "How many revisions to keep, from 0 to 200; remembered, and 10 at first"}});
}

Flags deploying_flags(DeployOptions& options) {
  return writing_flags(options) + history_flags(options) +
         Flags{{"--rollback-on-failure", &options.rollback_on_failure, "",
                "If it fails, go back to the last good revision; the exit code is still 1"}} +
         planning_flags(options.plan) + kapp_selection_flags(options.plan.filter, options.plan.as_given.kapp) +
         kapp_input_flags(options.plan) + kapp_log_flags(options);
}

Flag output_flag(GlobalOptions& options, std::vector<std::string> formats) {
  const std::string help = join({formats.begin(), formats.end() - 1}, ", ") + " or " + formats.back();
  return {"-o,--output", &options.output, "FORMAT", help, false, std::move(formats)};
}

Flag delete_foreign_flag(PlanOptions& options) {
  return {"--dangerous-delete-foreign", &options.as_given.delete_foreign, "",
          "Delete Namespaces, CRDs and accounts although others' objects need them"};
}

Flag all_namespaces_flag(bool& all) { return {"-A,--all-namespaces", &all, "", "In every namespace"}; }

}  // namespace davit::cli
