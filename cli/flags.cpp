#include "flags.hpp"

#include "base/text.hpp"
#include "kinds/names.hpp"
#include "plan/plan.hpp"

namespace davit::cli {
namespace {

std::string checked_namespace(const std::string& name, const std::string& flag) {
  if (!is_dns_label(name)) {
    throw Error(flag + ": \"" + name + "\" cannot be a namespace",
                "Use up to 63 lower-case letters, digits and dashes.");
  }
  return name;
}

void check_app_name(const std::string& name) {
  constexpr std::size_t longest = 200;
  if (name.size() > longest || !std::ranges::all_of(split(name, '.'), is_dns_label)) {
    throw Error("\"" + name + "\" cannot be the name of an app", "Use lower-case letters, digits, dashes and dots.");
  }
}

std::map<std::string, std::string> namespace_map(const std::vector<std::string>& values) {
  std::map<std::string, std::string> map;
  for (const std::string& value : values) {
    for (const std::string& pair : split(value, ',')) {
      const std::vector<std::string> parts = split(pair, '=');
      if (parts.size() != 2) throw Error("--map-ns: cannot read \"" + pair + "\"", "Write SRC=DST.");
      map[checked_namespace(parts[0], "--map-ns")] = checked_namespace(parts[1], "--map-ns");
    }
  }
  return map;
}

}  // namespace

Flags operator+(Flags a, const Flags& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Flags global_flags(Arguments& arguments) {
  kube::ConfigOptions& connection = arguments.connection;
  return {
      {"-n,--namespace", &arguments.ns, "NS", "Namespace of the app, and of objects that name none"},
      {"--kubeconfig", &connection.kubeconfig, "FILE", "Use this file instead of KUBECONFIG or ~/.kube/config"},
      {"--context,--kubeconfig-context", &connection.context, "NAME", "Use this context of the kubeconfig"},
      {"--as", &connection.as_user, "USER", "Act as this user"},
      {"--as-group", &connection.as_groups, "GROUP", "Act as a member of this group; repeatable"},
      {"--request-timeout", &connection.request_timeout, "DURATION",
       "When to give up on one request, and try it again"},
      {"--color", &arguments.color, "WHEN", "auto, always or never"},
  };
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
             {"--check", &arguments.check, "", "Dry-run new objects first (the default); --check=false skips that"},
             {"--skip-unserved", &arguments.skip_unserved, "",
              "Leave out objects whose API this cluster does not serve"},
             {"--take-over", &arguments.take_over, "",
              "Make objects that kubectl made the app's own, instead of adopting them"},
             {"--revert-edits", &arguments.revert_edits, "", "Remove the fields that were added by hand with kubectl"},
             {"--apply-default-update-strategy", &arguments.update_strategy, "NAME",
              "fallback-on-replace deletes and creates an object whose immutable fields change"},
             delete_foreign_flag(arguments),
         } +
         settings_flags(arguments);
}

Flags writing_flags(Arguments& arguments) {
  return {
      {"-y,--yes", &arguments.yes, "", "Do not ask"},
      {"-c,--diff-changes", &arguments.diff_changes, "", "Show every field change in the plan"},
      {"--diff-run", &arguments.diff_run, "", "Show the plan and write nothing"},
      {"--diff-exit-status", &arguments.diff_exit_status, "",
       "With --diff-run, exit with 2 for no changes and 3 for changes"},
      {"--apply-exit-status", &arguments.apply_exit_status, "",
       "Exit with 2 if nothing was changed and 3 if something was"},
      {"--wait", &arguments.wait, "",
       "Wait until objects are ready or gone (the default); with --wait=false, only where order needs it"},
      {"--wait-timeout", &arguments.limits.wait_timeout, "DURATION", "How long to wait for any one object"},
      {"--lock-timeout", &arguments.limits.lock_timeout, "DURATION",
       "How long to queue behind another run of this app"},
      {"--apply-concurrency", &arguments.limits.concurrency, "N", "How many writes to have under way, up to 64"},
  };
}

Flag delete_foreign_flag(Arguments& arguments) {
  return {"--dangerous-delete-foreign", &arguments.delete_foreign, "",
          "Delete Namespaces, CRDs and accounts although others' objects need them"};
}

Flag all_namespaces_flag(Arguments& arguments) {
  return {"-A,--all-namespaces", &arguments.all_namespaces, "", "In every namespace"};
}

std::string namespace_of(const Arguments& arguments, const std::string& context_ns) {
  return arguments.ns.empty() ? checked_namespace(context_ns, "the context's namespace")
                              : checked_namespace(arguments.ns, "--namespace");
}

ObjectId account_named(const std::string& text, const std::string& usual_ns) {
  const std::vector<std::string> parts = split(text, '/');
  if (parts.size() > 2 || !is_path_segment(parts.back())) {
    throw Error("\"" + text + "\" cannot be an account", "Write NAME or NAMESPACE/NAME.");
  }
  return make_id(kinds::service_account, parts.size() == 2 ? checked_namespace(parts[0], text) : usual_ns,
                 parts.back());
}

plan::Options options_of(const Arguments& arguments, plan::Goal goal, const std::string& context_ns) {
  plan::Options options{.goal = goal,
                        .default_ns = namespace_of(arguments, context_ns),
                        .map_ns = namespace_map(arguments.map_ns),
                        .preview = arguments.diff_run,
                        .wait = arguments.wait,
                        .check_creates = arguments.check,
                        .skip_unserved = arguments.skip_unserved,
                        .delete_foreign = arguments.delete_foreign,
                        .take_over = arguments.take_over,
                        .revert_edits = arguments.revert_edits,
                        .may_replace = arguments.update_strategy == plan::replace_strategy,
                        .guard = arguments.guard};
  if (!options.may_replace && !arguments.update_strategy.empty()) {
    throw Error("--apply-default-update-strategy: davit has no strategy \"" + arguments.update_strategy + "\"",
                "It has " + std::string(plan::replace_strategy) + ".");
  }
  options.app = {arguments.app_ns.empty() ? options.default_ns : checked_namespace(arguments.app_ns, "--app-namespace"),
                 arguments.app};
  if (!arguments.app.empty()) check_app_name(arguments.app);
  if (!arguments.into_ns.empty()) options.into_ns = checked_namespace(arguments.into_ns, "--into-ns");
  if (!options.into_ns.empty() && !options.map_ns.empty()) throw Error("--into-ns and --map-ns cannot be combined");
  for (const std::string& text : arguments.account_annotations) {
    options.annotation_edits.push_back(plan::parse_annotation_edit(text));
  }
  return options;
}

}  // namespace davit::cli
