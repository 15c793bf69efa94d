#include "accounts/service_accounts.hpp"
#include "args/flags.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "manifest/yaml_writer.hpp"

namespace davit::cli {
namespace {

struct AccountOptions {
  std::string account;
  bool all_namespaces = false;
  bool as_kubeconfig = false;
  Duration token_lifetime = std::chrono::hours(1);
};

int list_accounts(const AccountOptions& options, Session& session) {
  forbid(session.global, {{"--column"}}, "applies only to kapp's tables");
  kube::Client& client = session.client();
  const std::string ns = options.all_namespaces ? "" : session.ns();
  Diagnostics warnings;
  std::vector<std::vector<std::string>> rows{{"NAMESPACE", "NAME", "IAM", "TOKEN SECRET", "ROLES", "USED BY"}};
  for (const accounts::AccountReport& report : accounts::report_accounts(client, ns, warnings)) {
    std::vector<std::string> links = report.iam_links;
    for (std::string& link : links) link.erase(0, link.find('=') + 1);
    rows.push_back({report.id.ns, report.id.name, join(links, ", "), join(report.token_secrets, ", "),
                    join(report.roles, ", "), join(report.users, ", ")});
  }
  render::print_table(session.console.out(), rows);
  session.console.warn(warnings);
  return exit_success;
}

int export_one(const AccountOptions& options, Session& session) {
  kube::Client& client = session.client();
  session.console.out() << manifest::to_yaml(
      accounts::export_account(client, account_named(options.account, session.ns())));
  return exit_success;
}

int token(const AccountOptions& options, Session& session) {
  kube::Client& client = session.client();
  const ObjectId account = account_named(options.account, session.ns());
  const std::string issued = accounts::request_token(client, account, options.token_lifetime);
  session.console.out() << (options.as_kubeconfig
                                ? manifest::to_yaml(accounts::kubeconfig_with_token(client.config(), account, issued))
                                : issued + "\n");
  return exit_success;
}

}  // namespace

Command service_account_command(Session& session) {
  const auto options = std::make_shared<AccountOptions>();
  const Flag name{"NAME", &options->account, "NAME", "The account", true};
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
               .flags = {all_namespaces_flag(options->all_namespaces)},
               .run = [options, &session] { return list_accounts(*options, session); }},
              {.name = "export",
               .summary = "Print an existing account as a clean manifest",
               .examples = {"davit service-account export uploads -n shop > manifests/uploads.yaml"},
               .flags = {name},
               .run = [options, &session] { return export_one(*options, session); }},
              {.name = "token",
               .summary = "Print a short-lived token for an account",
               .examples = {"davit service-account token installer -n ci --as-kubeconfig > kubeconfig"},
               .flags = {name,
                         {"--duration", &options->token_lifetime, "DURATION", "How long it is valid; at least 10m"},
                         {"--as-kubeconfig", &options->as_kubeconfig, "", "Print a kubeconfig that holds the token"}},
               .run = [options, &session] { return token(*options, session); }},
          },
  };
}

}  // namespace davit::cli
