#include <fmt/core.h>

#include "args/flags.hpp"

namespace davit::cli {
namespace {

Flag no_effect(std::string name, const char* value_name, const char* why) {
  return {.names = std::move(name), .value_name = value_name, .help = why, .effect = Flag::Effect::none};
}

Flag refused(const char* name, const char* why) {
  return {.names = name, .help = why, .effect = Flag::Effect::refused};
}

}  // namespace

Flags kapp_global_flags(GlobalOptions& options) {
  return rare({
      {"--json", &options.kapp_json, "", "Print kapp's form of JSON"},
      {"--column", &options.columns, "KEYS", "Print kapp's table, with these columns"},
      {"--tty", &options.tty, "", "With --tty=false and a pipe, print only the rows of kapp's table, with tabs"},
      {"--warnings", &options.server_warnings, "", "Pass on the server's warnings"},
      or_variable("KAPP_KUBECONFIG_YAML", {"--kubeconfig-yaml", &options.connection.kubeconfig_text, "YAML",
                                           "The kubeconfig itself, which beats any file"}),
      no_effect("--kube-api-qps", "N", "davit slows down when the server asks it to"),
      no_effect("--kube-api-burst", "N", "davit slows down when the server asks it to"),
      no_effect("--profile", "NAME", "davit has no profiler of its own"),
      no_effect("--profile-output", "FILE", "davit has no profiler of its own"),
  });
}

Flags kapp_diff_flags(ChangeOptions& options) {
  return flags_of(options.plan.as_given, {OptionGroup::kapp_diff}) +
         rare({
             {"--diff-summary", &options.display.summary, "", "List the plan's steps"},
             {"--diff-changes-yaml", &options.display.yaml, "", "Print the manifests that are to be applied"},
             {"--diff-context", &options.display.context, "N", "Unchanged lines around a changed one; -1 for all"},
             no_effect("--diff-line-numbers", "", "changes are shown by their field"),
             no_effect("--diff-anchored", "", "changes are shown by their field"),
             no_effect("--diff-mask", "", "secret values are always masked"),
             no_effect("--diff-against-last-applied", "", "the server compares the manifest with the live object"),
             refused("--diff-ui-alpha", "davit serves no web page; see davit graph"),
         });
}

Flags kapp_wait_flags() {
  return rare({
      no_effect("--apply-check-interval", "DURATION", "davit watches"),
      no_effect("--wait-check-interval", "DURATION", "davit watches"),
      no_effect("--wait-concurrency", "N", "davit watches"),
      no_effect("--wait-ignored", "", "a workload's pods are awaited with it, and nothing else that controllers made"),
      refused("--apply-ignored", "davit does not write what controllers made; see kapp.k14s.io/owned-for-deletion"),
  });
}

Flags kapp_selection_flags(FilterOptions& filter, plan::Options& options) {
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
             no_effect("--dangerous-scope-to-fallback-allowed-namespaces", "", "davit knows its objects by name"),
         }) +
         flags_of(options, {OptionGroup::kapp_discovery}) + kapp_list_flags(filter);
}

Flags kapp_list_flags(FilterOptions& options) {
  return rare({
      {"--filter-labels", &options.lists["labels"], "SELECTOR", "Only what one of these selects"},
      {"--filter-age", &options.age, "AGE", "Only what is older, as in 5m+, or younger, as in 5m-"},
  });
}

Flags kapp_input_flags(PlanOptions& options) {
  return flags_of(options.as_given, {OptionGroup::kapp_input}) +
         rare({
             {"--preflight", &options.preflights, "CHECKS",
              "PermissionValidation and CRDUpgradeSafety, which run without it too"},
             no_effect("--sort", "", "the order comes from the objects"),
             no_effect("--existing-non-labeled-resources-check", "", "davit always looks whose an object is"),
             no_effect("--existing-non-labeled-resources-check-concurrency", "N",
                       "davit looks with one request for each kind"),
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
      {no_effect(fmt::format("--{}apply-default-update-strategy", prefix), "NAME", "a delete updates nothing")});
}

}  // namespace davit::cli
