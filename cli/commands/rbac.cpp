#include <fmt/core.h>

#include "accounts/generate.hpp"
#include "args/flags.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "commands/stack.hpp"
#include "compat/policies.hpp"
#include "plan/foreign_objects.hpp"
#include "stack/requests.hpp"

namespace davit::cli {
namespace {

struct RbacOptions {
  PlanOptions plan;
  std::string account;
  std::vector<std::string> purposes;
  bool escalate = false;
  bool for_controller = false;
  bool offline = false;
};

accounts::Purposes purposes_of(const RbacOptions& options) {
  accounts::Purposes purposes{.deploy = options.purposes.empty()};
  const std::map<std::string, bool*> flags = {{"deploy", &purposes.deploy},
                                              {"rollback", &purposes.rollback},
                                              {"diagnose", &purposes.diagnose},
                                              {"preview", &purposes.preview}};
  for (const std::string& each : options.purposes) {
    const auto found = flags.find(std::string(trim(each)));
    if (found == flags.end())
      throw Error(fmt::format("--for: there is no \"{}\"", each), "There are deploy, rollback, diagnose and preview.");
    *found->second = true;
  }
  if (options.for_controller && (purposes.reads_history() || purposes.diagnose))
    throw Error("--for-controller is only for deploying");
  if (options.escalate && !purposes.writes()) throw Error("--escalate applies only to --for deploy or rollback");
  return purposes;
}

struct Installed {
  AppName name;
  std::vector<plan::DesiredState> apps;
};

// The stack's own app is among them. Its record is there although it may have no objects.
Installed apps_of_stack(const RbacOptions& options, Session& session) {
  const stack::Plan plan = read_stack_order(options.plan, options.offline, session);
  std::set<std::string> contexts;
  for (const stack::Connection& each : plan.connections) contexts.insert(each.target.context);
  if (contexts.size() > 1)
    throw Error("the targets have several contexts, and RBAC is for one cluster", "Choose with --target.");
  if (const auto& clients = plan.connections.front().clients) session.use(clients->config());
  Installed installed{plan::record_of_stack({plan.connections.front().ns, plan.stack.name})};
  for (std::size_t index = 0; const deploy::Request& request : stack::requests_of(plan)) {
    const stack::App& app = plan.apps[index++];
    if (!app.is_selected || app.has_left_for_other_stack) continue;
    const auto* own = std::get_if<deploy::Documents>(&request.source);
    plan::DesiredState want =
        compat::translate(own != nullptr ? own->objects : app.rendered.documents, request.options, {}).want;
    want.findings = {};
    installed.apps.push_back(std::move(want));
  }
  return installed;
}

int print_installer(const RbacOptions& options, Session& session) {
  const accounts::Purposes purposes = purposes_of(options);
  Installed installed;
  const bool is_stack = is_for_stack(options.plan.app, session);
  if (is_stack) {
    forbid(session.global, {{"--for-controller"}}, "is for one app, and cannot be combined with -s");
    installed = apps_of_stack(options, session);
  } else {
    require(session.global, "--app", !options.plan.app.name.empty());
    installed.apps.push_back(session.desired_state(options.plan, !options.offline));
    installed.name = installed.apps.front().options.app;
  }
  const ObjectId account =
      account_named(options.account, is_stack ? installed.name.ns : installed.apps.front().options.usual_ns());
  accounts::InstallerRights all;
  std::set<std::string> record_namespaces;
  for (plan::DesiredState& want : installed.apps) {
    if (purposes.reads_history()) record_namespaces.insert(want.options.app.ns);
    // A stack looks whether each app's Namespace is there.
    if (is_stack) all.grants.insert({"", {"", "namespaces", want.options.app.ns, "get"}});
    accounts::InstallerRights own = accounts::rights_for(
        options.offline ? nullptr : &session.client(), std::move(want),
        {account, purposes, options.escalate, options.for_controller, compat::asks_to_be_replaced});
    all.grants.merge(own.grants);
    all.namespaces_to_come.merge(own.namespaces_to_come);
  }
  // Its UID tells one cluster from another.
  if (is_stack) all.grants.insert({"", {"", "namespaces", "kube-system", "get"}});
  session.console.print_manifests(accounts::installer_manifests(account, all, installed.name));
  all.namespaces_to_come.erase(account.ns);
  if (const std::optional<Diagnostic> warning = accounts::secrets_warning(all, record_namespaces))
    session.console.warn(*warning);
  return exit_success;
}

}  // namespace

Command rbac_command(Session& session) {
  const auto options = std::make_shared<RbacOptions>();
  const Flags own = {
      {"--service-account", &options->account, "NS/NAME", "The account that is to install the app", true},
      {"--for", &options->purposes, "LIST", "Any of deploy, rollback, diagnose and preview; deploy if it is not given"},
      {"--escalate", &options->escalate, "",
       "Grant bind and escalate on the app's roles, instead of the rights in them"},
      {"--for-controller", &options->for_controller, "",
       "For the account of the App or ClusterExtension named by -a, which installs these manifests"},
      {"--offline", &options->offline, "", "Do not ask a cluster; then nothing that would be pruned is covered"},
  };
  return {
      .name = "rbac",
      .summary = "Print the least RBAC with which an account can deploy and delete an app",
      .examples =
          {"davit rbac -a shop -n shop -f manifests/ --service-account ci/installer | kubectl apply -f -",
           "davit rbac -s platform.yaml --service-account ci/installer --for deploy,rollback,diagnose",
           "davit rbac -a argocd -n argocd -f bundle/manifests/ --service-account argocd/installer --for-controller"},
      .flags = app_flags(options->plan.app, false) + input_flags(options->plan) + stack_run_flags(options->plan.app) +
               own + flags_of(options->plan.as_given, {OptionGroup::upgrades, OptionGroup::settings}),
      .run = [options, &session] { return print_installer(*options, session); },
  };
}

}  // namespace davit::cli
