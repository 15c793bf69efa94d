#include "accounts/generate.hpp"
#include "args/flags.hpp"
#include "args/options.hpp"
#include "commands/session.hpp"

namespace davit::cli {
namespace {

int print_installer(const Arguments& arguments, Console& console) {
  Objects documents = load_documents(arguments, console);
  const auto client = arguments.offline ? nullptr : connect(arguments, console);
  const plan::Options options = options_of(arguments, plan::Goal::deploy, context_namespace(arguments));
  const accounts::Installer installer{account_named(arguments.account, options.usual_ns()), arguments.escalate,
                                      arguments.for_controller};
  print_manifests(accounts::installer_for(client.get(), options, std::move(documents), installer), console);
  return exit_success;
}

}  // namespace

Command rbac_command(Arguments& arguments) {
  const Flags own = {
      {"--service-account", &arguments.account, "NS/NAME", "The account that is to install the app", true},
      {"--escalate", &arguments.escalate, "",
       "Grant bind and escalate on the app's roles, instead of the rights in them"},
      {"--for-controller", &arguments.for_controller, "",
       "For the account of the App or ClusterExtension named by -a, which installs these manifests"},
      {"--offline", &arguments.offline, "", "Do not ask a cluster; then nothing that would be pruned is covered"},
  };
  return {
      .name = "rbac",
      .summary = "Print the least RBAC with which an account can deploy and delete an app",
      .examples =
          {"davit rbac -a shop -n shop -f manifests/ --service-account ci/installer | kubectl apply -f -",
           "davit rbac -a argocd -n argocd -f bundle/manifests/ --service-account argocd/installer --for-controller"},
      .flags = app_flags(arguments, true) + input_flags(arguments, true) + own + settings_flags(arguments),
      .run = print_installer,
  };
}

}  // namespace davit::cli
