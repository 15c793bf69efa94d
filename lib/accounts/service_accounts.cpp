#include "accounts/service_accounts.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/accounts.hpp"
#include "kinds/builtin.hpp"
#include "kinds/normalize.hpp"
#include "kinds/workloads.hpp"
#include "kube/multi_namespace_list.hpp"
#include "object/marks.hpp"
#include "object/other_tools.hpp"
#include "observe/app_state.hpp"
#include "rbac/index.hpp"

namespace davit::accounts {
namespace {

using kube::Detail;

ApiResource accounts() { return kinds::resource_of(kinds::service_account); }

// Everything that can name an account of `ns`. Secrets are read as metadata, so no token is ever fetched.
Objects list_related(kube::Client& client, const std::string& ns, Diagnostics& warnings) {
  Objects objects;
  std::vector<std::string> unseen;
  kube::Batch batch(client);
  const auto gather = [&](const kube::Collection& collection, bool everywhere) {
    // The namespace "" is the whole cluster, which needs no second try.
    const kube::MultiNamespaceList request{collection, ns.empty() ? std::set<std::string>{} : std::set{ns},
                                           everywhere || ns.empty()};
    kube::list_across(client, request,
                      batch.expect([&, plural = collection.resource.plural](kube::MultiListing listing) {
                        append(objects, std::move(listing.objects));
                        if (listing.cluster_wide) unseen.push_back(plural);
                        if (!ns.empty() && listing.unlisted.contains(ns)) unseen.push_back(plural + " in " + ns);
                      }));
  };
  for (const ApiResource& resource : observe::load_app_state(client, {}).discovery.all_preferred()) {
    const ObjectId kind{resource.group, resource.kind};
    const bool may_name =
        kinds::is_workload(kind) || (kinds::is_custom(kind) && (resource.namespaced || kinds::acts_as_account(kind)));
    if (kind.is(kinds::secret)) gather({resource}, false);
    if (kinds::is_binding(kind)) gather({resource, "", Detail::whole}, true);
    if (may_name && resource.stored) gather({resource, "", Detail::whole}, !resource.namespaced);
  }
  batch.wait();
  std::ranges::sort(unseen);
  if (!unseen.empty()) warnings.push_back({.message = "this may be incomplete: cannot list " + some_of(unseen)});
  return objects;
}

// A workload stands for its ReplicaSets, Jobs and pods.
bool is_part_of_workload(const Object& object) {
  return std::ranges::any_of(list_at(object.body(), "metadata.ownerReferences"), [](const Json& owner) {
    return kinds::is_workload({group_of(text_at(owner, "apiVersion")), text_at(owner, "kind")});
  });
}

}  // namespace

std::vector<AccountReport> report_accounts(kube::Client& client, const std::string& ns, Diagnostics& warnings) {
  const kube::Listing listing = kube::list_now(client, {accounts(), ns});
  if (listing.error) throw kube::error_from(listing.error, "list ServiceAccounts");
  Objects related = list_related(client, ns, warnings);
  std::ranges::sort(related, {}, &Object::id);
  const rbac::Index index(related);

  std::map<ObjectId, AccountReport> reports;
  for (const Object& account : listing.objects) {
    AccountReport& report = reports[account.id()] = {account.id(), kinds::iam_links(account)};
    for (const std::size_t node : index.bindings_of(rbac::principal_of(account.id()).without_universal_groups())) {
      const Object& binding = related[node];
      const ObjectId role = rbac::role_of(binding);
      const bool at_home = role.is(kinds::role) && role.ns == account.id().ns;
      add_once(report.roles, role.str(role.ns) + (binding.id().ns.empty() || at_home ? "" : " in " + binding.id().ns));
    }
  }
  for (const Object& object : related) {
    if (const auto account = kinds::account_of_token(object); account && reports.contains(*account)) {
      reports[*account].token_secrets.push_back(object.id().name);
    }
    if (is_part_of_workload(object)) continue;
    for (const kinds::AccountUse& use : kinds::accounts_named_by(object)) {
      if (reports.contains(use.account)) add_once(reports[use.account].users, object.id().str(use.account.ns));
    }
  }
  return values_of(std::move(reports));
}

Json export_account(kube::Client& client, const ObjectId& account) {
  kube::Reply reply = client.call(kube::get(accounts(), account, Detail::whole));
  if (reply.error) throw kube::error_from(reply.error, "read " + account.str());
  Json body = std::move(reply.body);
  body["metadata"].erase("ownerReferences");
  body["metadata"].erase("finalizers");
  kinds::remove_server_fields(body);
  kinds::remove_generated_entries(body);
  remove_other_marks(body);
  remove_marks(body);
  return body;
}

std::string request_token(kube::Client& client, const ObjectId& account, Duration lifetime) {
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(lifetime);
  if (seconds < std::chrono::minutes(10)) throw Error("Kubernetes issues no token for less than 10m");
  const Json request = {{"apiVersion", "authentication.k8s.io/v1"},
                        {"kind", "TokenRequest"},
                        {"spec", {{"expirationSeconds", seconds.count()}}}};
  const kube::Reply reply = client.call(kube::post(kube::path_of(accounts(), account) + "/token", request));
  if (reply.error) throw kube::error_from(reply.error, "get a token for " + account.str());
  return text_at(reply.body, "status.token");
}

Json kubeconfig_with_token(const kube::Config& config, const ObjectId& account, const std::string& token) {
  Json cluster = {{"server", config.server}};
  if (!config.ca_pem.empty()) cluster["certificate-authority-data"] = base64_encode(config.ca_pem);
  if (!config.tls_server_name.empty()) cluster["tls-server-name"] = config.tls_server_name;
  if (config.insecure) cluster["insecure-skip-tls-verify"] = true;
  const std::string name = account.ns + "-" + account.name;
  Json kubeconfig = {{"apiVersion", "v1"}, {"kind", "Config"}, {"current-context", name}};
  kubeconfig["clusters"].push_back({{"name", name}, {"cluster", cluster}});
  kubeconfig["users"].push_back({{"name", name}, {"user", {{"token", token}}}});
  kubeconfig["contexts"].push_back(
      {{"name", name}, {"context", {{"cluster", name}, {"user", name}, {"namespace", account.ns}}}});
  return kubeconfig;
}

}  // namespace davit::accounts
