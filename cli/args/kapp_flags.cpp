#include <fmt/core.h>

#include "args/flags.hpp"

namespace davit::cli {
namespace {

constexpr Flag::NoEffect no_effect;
constexpr Flag::Refused refused;

}  // namespace

Flags kapp_global_flags(GlobalOptions& options) {
  return rare({
      {"--json", &options.kapp_json, "", "Print kapp's form of JSON"},
      {"--column", &options.columns, "KEYS", "Print kapp's table, with these columns"},
      {"--tty", &options.tty, "", "With --tty=false and a pipe, print only the rows of kapp's table, with tabs"},
      {"--warnings", &options.server_warnings, "", "Pass on the server's warnings"},
      or_variable("KAPP_KUBECONFIG_YAML", {"--kubeconfig-yaml", &options.connection.kubeconfig_text, "YAML",
                                           "The kubeconfig itself, which beats any file"}),
      {"--kube-api-qps", no_effect, "N", "davit slows down when the server asks it to"},
      {"--kube-api-burst", no_effect, "N", "davit slows down when the server asks it to"},
      {"--profile", no_effect, "NAME", "davit has no profiler of its own"},
      {"--profile-output", no_effect, "FILE", "davit has no profiler of its own"},
  });
}

Flags kapp_diff_flags(ChangeOptions& options) {
  return rare({
      {"--diff-summary", &options.display.summary, "", "List the plan's steps"},
      {"--diff-changes-yaml", &options.display.yaml, "", "Print the manifests that are to be applied"},
      {"--diff-context", &options.display.context, "N", "Unchanged lines around a changed one; -1 for all"},
      {"--diff-filter", &options.plan.as_given.kapp.diff_filter, "JSON", "Make only the changes that match"},
      {"--diff-line-numbers", no_effect, "", "changes are shown by their field"},
      {"--diff-anchored", no_effect, "", "changes are shown by their field"},
      {"--diff-mask", no_effect, "", "secret values are always masked"},
      {"--diff-against-last-applied", no_effect, "", "the server compares the manifest with the live object"},
      {"--diff-ui-alpha", refused, "", "davit serves no web page; see davit graph"},
  });
}

Flags kapp_wait_flags(WaitOptions& options) {
  return rare({
      {"--wait-resource-timeout", &options.resource_timeout, "DURATION",
       "Like --wait-timeout; the shorter counts, and 0 is none"},
      {"--apply-timeout", &options.limits.apply_timeout, "DURATION",
       "How long to wait for an object marked kapp.k14s.io/exists, or, for at most 1m, for a webhook"},
      {"--exit-early-on-apply-error", &options.limits.halt_on_failed_write, "",
       "Stop at the first write that fails, instead of going on with what does not need it"},
      {"--exit-early-on-wait-error", &options.limits.halt_on_failed_wait, "", "Stop at the first wait that fails"},
      {"--apply-check-interval", no_effect, "DURATION", "davit watches"},
      {"--wait-check-interval", no_effect, "DURATION", "davit watches"},
      {"--wait-concurrency", no_effect, "N", "davit watches"},
      {"--wait-ignored", no_effect, "",
       "a workload's pods are awaited with it, and nothing else that controllers made"},
      {"--apply-ignored", refused, "",
       "davit does not write what controllers made; see kapp.k14s.io/owned-for-deletion"},
  });
}

Flags kapp_selection_flags(FilterOptions& filter, plan::KappOptions& kapp) {
  auto& lists = filter.lists;
  return rare({
             {"--filter", &filter.expression, "JSON", "Only the objects that match; it overrides the other filters"},
             {"--filter-kind", &lists["kinds"], "KINDS",
              "Only these kinds; a * or % at either end stands for any text"},
             {"--filter-name", &lists["names"], "NAMES", "Only these names, likewise"},
             {"--filter-ns", &lists["namespaces"], "NAMESPACES", "Only these namespaces, likewise"},
             {"--filter-kind-name", &lists["kindNames"], "KIND/NAME", "Only these"},
             {"--filter-kind-ns", &lists["kindNamespaces"], "KIND/NS", "Only these"},
             {"--filter-kind-ns-name", &lists["kindNsNames"], "KIND/NS/NAME", "Only these"},
             {"--dangerous-ignore-failing-api-services", &kapp.ignore_failing_apis, "",
              "Do not wait for the app's APIServices"},
             {"--dangerous-disable-gk-scoping", &kapp.search_all_kinds, "",
              "Look for a kapp app's objects among all kinds, not only those in its record"},
             {"--dangerous-scope-to-fallback-allowed-namespaces", no_effect, "", "davit knows its objects by name"},
         }) +
         kapp_list_flags(filter);
}

Flags kapp_list_flags(FilterOptions& options) {
  return rare({
      {"--filter-labels", &options.lists["labels"], "SELECTOR", "Only what one of these selects"},
      {"--filter-age", &options.age, "AGE", "Only what is older, as in 5m+, or younger, as in 5m-"},
  });
}

Flags kapp_input_flags(PlanOptions& options) {
  plan::KappOptions& kapp = options.as_given.kapp;
  return rare({
      {"-p,--patch", &kapp.patch, "", "Add and update, but prune nothing"},
      {"--labels", &options.labels, "KEY=VALUE", "Label the app's record"},
      {"--allow-check", &kapp.allow_check, "", "Refuse objects that the next three flags do not allow"},
      {"--allow-ns", &kapp.allowed_namespaces, "NAMESPACES", "Allow objects in these"},
      {"--allow-all-ns", &kapp.allow_all_namespaces, "", "Allow objects in any namespace"},
      {"--allow-cluster", &kapp.allow_cluster, "", "Allow cluster-scoped objects"},
      {"--dangerous-allow-empty-list-of-resources", &kapp.allow_empty, "",
       "Take input without objects, and so prune everything"},
      {"--dangerous-override-ownership-of-existing-resources", &kapp.override_ownership, "",
       "Take objects from other apps and releases"},
      {"--default-label-scoping-rules", &kapp.default_scoping, "",
       "In an app that was kapp's, keep its label in selectors"},
      {"--preflight", &options.preflights, "CHECKS",
       "PermissionValidation and CRDUpgradeSafety, which run without it too"},
      {"--sort", no_effect, "", "the order comes from the objects"},
      {"--existing-non-labeled-resources-check", no_effect, "", "davit always looks whose an object is"},
      {"--existing-non-labeled-resources-check-concurrency", no_effect, "N",
       "davit looks with one request for each kind"},
  });
}

Flags kapp_log_flags(DeployOptions& options) {
  return rare({
      {"--logs", &options.logs, "", "Show the logs of pods marked kapp.k14s.io/deploy-logs"},
      {"--logs-all", &options.all_logs, "", "Show the logs of all the app's pods"},
      {"--app-metadata-file-output", &options.metadata_file, "FILE",
       "Write the app's label, kinds and last change there, as kapp's record has them"},
  });
}

Flags kapp_delete_flags(const std::string& prefix) {
  return rare(
      {{fmt::format("--{}apply-default-update-strategy", prefix), no_effect, "NAME", "a delete updates nothing"}});
}

Flags previous_app_flag(PlanOptions& options) {
  return rare({{"--prev-app", &options.as_given.kapp.previous_app, "NAME",
                "The app's earlier name, for when it has no record under this one"}});
}

}  // namespace davit::cli
