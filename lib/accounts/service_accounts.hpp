// ServiceAccounts in the cluster, whoever made them: a list of them, an export, and short-lived tokens.
#pragma once

#include "kube/client.hpp"

namespace davit::accounts {

struct AccountReport {
  ObjectId id;
  std::vector<std::string> iam_links;
  std::vector<std::string> token_secrets;
  std::vector<std::string> roles;
  std::vector<std::string> users;
};

// An empty `ns` stands for all. What the caller may not list goes to `warnings`.
std::vector<AccountReport> report_accounts(kube::Client& client, const std::string& ns, Diagnostics& warnings);

// Without what the server, its controllers or any deployment tool added.
Json export_account(kube::Client& client, const ObjectId& account);

std::string request_token(kube::Client& client, const ObjectId& account, Duration lifetime);

// For the cluster of `config`, with the token as its only credential.
Json kubeconfig_with_token(const kube::Config& config, const ObjectId& account, const std::string& token);

}  // namespace davit::accounts
