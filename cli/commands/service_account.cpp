

#include "accounts/service_accounts.hpp"
#include "args/flags.hpp"
#include "args/options.hpp"
#include "base/text.hpp"
#include "commands/session.hpp"
#include "manifest/yaml_writer.hpp"

namespace davit::cli {
namespace {

ObjectId account_of(const Arguments& arguments, const kube::Client& client) {
  return account_named(arguments.account, namespace_of(arguments, client.connection().config().ns));
}

int list_accounts(const Arguments& arguments, Console& console) {
  const auto client = connect(arguments, console);
  const std::string ns = arguments.all_namespaces ? "" : namespace_of(arguments, client->connection().config().ns);
  Diagnostics warnings;
  std::vector<std::vector<std::string>> rows{{"NAMESPACE", "NAME", "IAM", "TOKEN SECRET", "ROLES", "USED BY"}};
  for (const accounts::AccountReport& report : accounts::report_accounts(*client, ns, warnings)) {
    std::vector<std::string> links = report.iam_links;
    for (std::string& link : links) link.erase(0, link.find('=') + 1);
    rows.push_back({report.id.ns, report.id.name, join(links, ", "), join(report.token_secrets, ", "),
                    join(report.roles, ", "), join(report.users, ", ")});
  }
  render::print_table(console.out(), rows);
  console.warn(warnings);
  return exit_success;
}

int export_one(const Arguments& arguments, Console& console) {
  const auto client = connect(arguments, console);
  console.out() << manifest::to_yaml(accounts::export_account(*client, account_of(arguments, *client)));
  return exit_success;
}

int token(const Arguments& arguments, Console& console) {
  const auto client = connect(arguments, console);
  const ObjectId account = account_of(arguments, *client);
  const std::string issued = accounts::request_token(*client, account, arguments.token_lifetime);
  console.out() << (arguments.as_kubeconfig ? manifest::to_yaml(accounts::kubeconfig_with_token(
                                                  client->connection().config(), account, issued))
                                            : issued + "\n");
  return exit_success;
}

}  // namespace

Command service_account_command(Arguments& arguments) {
  const Flag name{"NAME", &arguments.account, "NAME", "The account", true};
  return {
      .name = "service-account",
      .aliases = {"sa", "service-accounts", "serviceaccount"},
      .summary = "List and export ServiceAccounts, and get tokens for them",
      .examples = {"davit service-account list -n shop"},
      .subcommands =
          {
              {.name = "list",
               .aliases = {"ls", "l"},
               .summary = "List accounts with their IAM link, token Secret, roles and users",
               .examples = {"davit service-account list -n shop"},
               .flags = {all_namespaces_flag(arguments)},
               .run = list_accounts},
              {.name = "export",
               .summary = "Print an existing account as a clean manifest",
               .examples = {"davit service-account export uploads -n shop > manifests/uploads.yaml"},
               .flags = {name},
               .run = export_one},
              {.name = "token",
               .summary = "Print a short-lived token for an account",
               .examples = {"davit service-account token installer -n ci --as-kubeconfig > kubeconfig"},
               .flags = {name,
                         {"--duration", &arguments.token_lifetime, "DURATION", "How long it is valid; at least 10m"},
                         {"--as-kubeconfig", &arguments.as_kubeconfig, "", "Print a kubeconfig that holds the token"}},
               .run = token},
          },
  };
}

}  // namespace davit::cli
