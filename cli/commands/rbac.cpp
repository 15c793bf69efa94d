#include "accounts/generate.hpp"
#include "args/flags.hpp"
#include "commands/commands.hpp"

namespace davit::cli {
namespace {

struct RbacOptions {
  PlanOptions plan;
  std::string account;
  bool escalate = false;
  bool for_controller = false;
  bool offline = false;
};

int print_installer(const RbacOptions& options, Session& session) {
  plan::DesiredState want = session.desired_state(options.plan);
  const accounts::Installer installer{account_named(options.account, want.options.usual_ns()), options.escalate,
                                      options.for_controller};
  session.console.print_manifests(
      accounts::installer_for(options.offline ? nullptr : &session.client(), std::move(want), installer));
  return exit_success;
}

}  // namespace

Command rbac_command(Session& session) {
  const auto options = std::make_shared<RbacOptions>();
  const Flags own = {
      {"--service-account", &options->account, "NS/NAME", "The account that is to install the app", true},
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
           "davit rbac -a argocd -n argocd -f bundle/manifests/ --service-account argocd/installer --for-controller"},
      .flags =
          app_flags(options->plan.app, true) + input_flags(options->plan, true) + own + settings_flags(options->plan),
      .run = [options, &session] { return print_installer(*options, session); },
  };
}

}  // namespace davit::cli
