#include "args/flags.hpp"

#include "args/kapp_flags.hpp"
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

Flags global_flags(Arguments& arguments) {
  kube::ConfigOptions& connection = arguments.connection;
  return Flags{
             {"-n,--namespace",
              &arguments.ns,
              "NS",
              "Namespace of the app, and of objects that name none",
              false,
              {},
              "KAPP_NAMESPACE"},
             {"-y,--yes", &arguments.yes, "", "Do not ask"},
             {"--kubeconfig",
              &connection.kubeconfig,
              "FILE",
              "Use this file instead of KUBECONFIG or ~/.kube/config",
              false,
              {},
              "KAPP_KUBECONFIG"},
             {"--context,--kubeconfig-context",
              &connection.context,
              "NAME",
              "Use this context of the kubeconfig",
              false,
              {},
              "KAPP_KUBECONFIG_CONTEXT"},
             {"--as", &connection.as_user, "USER", "Act as this user"},
             {"--color", &arguments.color, "WHEN", "auto, always or never"},
             {"--debug", &arguments.debug, "", "Trace each request, without its headers or body"},
         } +
         rare({
             {"--as-group", &connection.as_groups, "GROUP", "Act as a member of this group; repeatable"},
             {"--request-timeout", &connection.request_timeout, "DURATION",
              "When to give up on one request, and try it again"},
         }) +
         kapp_global_flags(arguments);
}

Flags app_flags(Arguments& arguments, bool required) {
  return {
      {"-a,--app", &arguments.app, "NAME", "The app", required},
      {"--app-namespace", &arguments.app_ns, "NS", "Namespace of the app's record, if not that of -n"},
  };
}

Flags input_flags(Arguments& arguments, bool required) {
  return {
      {"-f,--file", &arguments.files, "PATH", "A file, a folder, an https URL, or - for standard input; repeatable",
       required},
      {"--into-ns", &arguments.into_ns, "NS", "Put every namespaced object into this namespace"},
      {"--map-ns", &arguments.map_ns, "SRC=DST", "Move the objects of one namespace to another; repeatable"},
  };
}

Flags settings_flags(Arguments& arguments) {
  return {
      {"--sa-annotation", &arguments.account_annotations, "SPEC",
       "[NS/]NAME:KEY=VALUE annotates a ServiceAccount; remembered until NAME:KEY-"},
      {"--guard", &arguments.guard, "", "Keep others from deleting what custom resources act as; remembered"},
  };
}

Flags planning_flags(Arguments& arguments) {
  return Flags{
             {"--take-over", &arguments.take_over, "",
              "Make what kubectl or Helm made the app's own, to change and to delete"},
             {"--revert-edits", &arguments.revert_edits, "", "Remove the fields that were added by hand with kubectl"},
             {"--skip-unserved", &arguments.skip_unserved, "",
              "Leave out objects whose API this cluster does not serve"},
         } +
         settings_flags(arguments) +
         rare({
             {"--check", &arguments.check, "", "Dry-run new objects first; --check=false skips that"},
             {"--apply-default-update-strategy", &arguments.update_strategy, "NAME",
              "fallback-on-replace, always-replace or skip, for objects that name no strategy"},
             delete_foreign_flag(arguments),
         });
}

Flags writing_flags(Arguments& arguments) {
  return Flags{{"-c,--diff-changes", &arguments.diff_changes, "", "Show every object and field change in the plan"}} +
         pace_flags(arguments.pace) +
         rare({
             {"--diff-run", &arguments.diff_run, "", "Show the plan and write nothing"},
             {"--diff-exit-status", &arguments.diff_exit_status, "",
              "With --diff-run, exit with 2 for no changes and 3 for changes"},
             {"--apply-exit-status", &arguments.apply_exit_status, "",
              "Exit with 2 if nothing was changed and 3 if something was"},
         }) +
         kapp_diff_flags(arguments);
}

Flags pace_flags(WaitOptions& pace, const std::string& prefix) {
  Flags flags =
      Flags{
          {"--wait", &pace.wait, "",
           "Wait until objects are ready or gone; with --wait=false, only where order needs it"},
          {"--wait-timeout", &pace.limits.wait_timeout, "DURATION", "How long to wait for any one object"},
          {"--lock-timeout", &pace.limits.lock_timeout, "DURATION", "How long to queue behind another run of this app"},
      } +
      rare({
          {"--fail-early", &pace.limits.fail_early, "", "Stop waiting for a workload whose pods cannot start"},
          {"--apply-concurrency", &pace.limits.concurrency, "N", "How many writes to have under way, up to 64"},
      }) +
      kapp_pace_flags(pace);
  for (Flag& flag : flags) flag.names.insert(2, prefix);
  return flags;
}

Flags history_flags(Arguments& arguments) {
  return Flags{{"--message", &arguments.message, "TEXT", "A note for the app's history"}} +
         rare({{"--history-max,--app-changes-max-to-keep", &arguments.history_max, "N",
                "How many revisions to keep, up to 200; 0 stores no manifests"}});
}

Flags deploying_flags(Arguments& arguments) {
  return writing_flags(arguments) + history_flags(arguments) +
         Flags{{"--rollback-on-failure", &arguments.rollback_on_failure, "",
                "If it fails, go back to the last good revision; the exit code is still 1"}} +
         planning_flags(arguments) + kapp_selection_flags(arguments) + kapp_input_flags(arguments) +
         kapp_log_flags(arguments);
}

Flag output_flag(Arguments& arguments, std::vector<std::string> formats) {
  const std::string help = join({formats.begin(), formats.end() - 1}, ", ") + " or " + formats.back();
  return {"-o,--output", &arguments.output, "FORMAT", help, false, std::move(formats)};
}

Flag delete_foreign_flag(Arguments& arguments) {
  return {"--dangerous-delete-foreign", &arguments.delete_foreign, "",
          "Delete Namespaces, CRDs and accounts although others' objects need them"};
}

Flag all_namespaces_flag(Arguments& arguments) {
  return {"-A,--all-namespaces", &arguments.all_namespaces, "", "In every namespace"};
}

}  // namespace davit::cli
