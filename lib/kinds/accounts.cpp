#include "kinds/accounts.hpp"

#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "kinds/olm.hpp"
#include "kinds/workloads.hpp"

namespace davit::kinds {
namespace {

struct ActingKind {
  KindName kind;
  bool installs = false;
  std::string_view default_account;  // Used when a resource names none.
};

constexpr ActingKind acting_kinds[] = {
    // The controller acts on the cluster as the account.
    {{"kappctrl.k14s.io", "App"}, true},
    {{"packaging.carvel.dev", "PackageInstall"}, true},
    {{"kustomize.toolkit.fluxcd.io", "Kustomization"}, true},
    {{"helm.toolkit.fluxcd.io", "HelmRelease"}, true},
    {{"fluxcd.controlplane.io", "ResourceSet"}, true},
    {cluster_extension, true},
    {{"argoproj.io", "AppProject"}},
    {{"work.open-cluster-management.io", "ManifestWork"}},
    {{"work.open-cluster-management.io", "ManifestWorkReplicaSet"}},
    {{"addon.open-cluster-management.io", "AddOnTemplate"}},
    // The account's identity opens another system.
    {{"cert-manager.io", "Issuer"}},
    {{"cert-manager.io", "ClusterIssuer"}},
    {{"external-secrets.io", "SecretStore"}},
    {{"external-secrets.io", "ClusterSecretStore"}},
    {{"source.toolkit.fluxcd.io", "Bucket"}},
    {{"source.toolkit.fluxcd.io", "GitRepository"}},
    {{"source.toolkit.fluxcd.io", "OCIRepository"}},
    {{"fluxcd.controlplane.io", "ResourceSetInputProvider"}},
    // Pods or tasks run as the account.
    {{"infra.contrib.fluxcd.io", "Terraform"}, false, "tf-runner"},
    {{"pulumi.com", "Stack"}},
    {{"argoproj.io", "Workflow"}},
    {{"argoproj.io", "CronWorkflow"}},
    {{"tekton.dev", "TaskRun"}},
    {{"tekton.dev", "PipelineRun"}},
    {{"triggers.tekton.dev", "EventListener"}},
    {{"triggers.tekton.dev", "Trigger"}},
    {{"monitoring.coreos.com", "Alertmanager"}},
    {{"monitoring.coreos.com", "Prometheus"}},
    {{"monitoring.coreos.com", "PrometheusAgent"}},
    {{"monitoring.coreos.com", "ThanosRuler"}},
    {{"postgresql.cnpg.io", "Cluster"}},
    {{"pkg.crossplane.io", "DeploymentRuntimeConfig"}},
};

bool names_an_account(std::string_view key) {
  std::string word = lower(key);
  std::erase_if(word, [](char c) { return c == '_' || c == '-'; });
  return word.ends_with("serviceaccount") || word.ends_with("serviceaccountname") ||
         word.ends_with("serviceaccountref");
}

// The field is a name, "namespace:name" (Argo CD), or a map with a name and perhaps a namespace.
std::optional<ObjectId> account_in(const Json& value, const std::string& usual_ns) {
  std::string name = value.is_object() ? text_at(value, "name") : text_of(value);
  std::string ns = has(value, "namespace") ? text_at(value, "namespace") : usual_ns;
  if (const auto parts = split(name, ':'); parts.size() == 2) {
    ns = parts[0];
    name = parts[1];
  }
  // An address with an "@" is a cloud provider's service account.
  if (!is_path_segment(name) || name.find_first_of("@{$ ") != std::string::npos) return std::nullopt;
  return make_id(service_account, ns, name);
}

void search(const Json& node, const std::string& path, const std::string& ns, std::vector<AccountUse>& found) {
  for (const Json& item : list_at(node, "")) {
    // Argo CD gives the namespace beside the account.
    const bool beside = has(item, "defaultServiceAccount") && is_dns_label(text_at(item, "namespace"));
    search(item, path + "[]", beside ? text_at(item, "namespace") : ns, found);
  }
  for_each_member(node, "", [&](const std::string& key, const Json& value) {
    const auto account = names_an_account(key) ? account_in(value, ns) : std::nullopt;
    if (account) {
      found.push_back({*account, path + "." + key + (value.is_object() ? ".name" : "")});
    } else if (value.is_structured()) {
      search(value, path + "." + key, ns, found);
    }
  });
}

AccountUse account_of_pods(const Object& workload) {
  for (const char* key : {".serviceAccountName", ".serviceAccount"}) {
    const std::string field = pod_spec_path(workload.id()) + key;
    const std::string& name = text_at(workload.body(), field);
    if (!name.empty()) return {make_id(service_account, workload.id().ns, name), field};
  }
  return {make_id(service_account, workload.id().ns, "default"), "its pods' default account", true};
}

}  // namespace

std::vector<AccountUse> accounts_named_by(const Object& object) {
  if (is_workload(object.id())) return {account_of_pods(object)};
  if (!is_custom(object.id())) return {};

  const Json& spec = at(object.body(), "spec");
  // A cluster-scoped resource, such as OLM's ClusterExtension, may say where its account lives.
  const std::string& ns = object.id().ns.empty() ? text_at(spec, "namespace") : object.id().ns;
  std::vector<AccountUse> found;
  search(spec, "spec", ns, found);
  for (const auto& [kind, installs, account] : acting_kinds) {
    if (!account.empty() && object.is(kind) && found.empty()) {
      found.push_back({make_id(service_account, ns, account), "its default account", true});
    }
  }
  return found;
}

ObjectId pod_account(const Object& workload) { return account_of_pods(workload).account; }

std::vector<KindName> kinds_that_act_as_accounts() { return mapped(acting_kinds, &ActingKind::kind); }

bool acts_as_account(const ObjectId& id) {
  return std::ranges::any_of(acting_kinds, [&](const ActingKind& each) { return id.is(each.kind); });
}

std::optional<ObjectId> acting_account(const Object& resource) {
  const bool is_for_other_cluster =
      has(resource.body(), "spec.kubeConfig") || has(resource.body(), "spec.cluster.kubeconfigSecretRef");
  if (!is_custom(resource.id()) || is_for_other_cluster ||
      acts_as_account(resource.id()) != installs_operators(resource.id()))
    return std::nullopt;
  for (const AccountUse& use : accounts_named_by(resource)) {
    if (!use.account.ns.empty() &&
        is_among(use.field, {"spec.serviceAccountName", "spec.serviceAccount", "spec.serviceAccount.name"}))
      return use.account;
  }
  return std::nullopt;
}

std::vector<ObjectId> accounts_used_otherwise(const Object& resource) {
  const ObjectId& id = resource.id();
  const bool is_for_other_cluster = id.group.ends_with("open-cluster-management.io") || id.kind == "AppProject";
  if (!acts_as_account(id) || installs_operators(id) || is_for_other_cluster || has_ended(resource)) return {};
  std::set<ObjectId> accounts;
  for (const AccountUse& use : accounts_named_by(resource)) {
    if (!use.account.ns.empty()) accounts.insert(use.account);
  }
  return {accounts.begin(), accounts.end()};
}

bool needs_token(const ObjectId& id) {
  return id.is(cluster_extension) || is_among(id.group, {"kappctrl.k14s.io", "packaging.carvel.dev"});
}

bool skips_clean_up_without_account(const ObjectId& id) {
  return installs_operators(id) && contains(id.group, "fluxcd.");
}

bool has_ended(const Object& run) {
  return has(run.body(), "status.completionTime") || has(run.body(), "status.finishedAt");
}

bool installs_operators(const ObjectId& id) {
  return std::ranges::any_of(acting_kinds, [&](const ActingKind& each) { return each.installs && id.is(each.kind); });
}

std::optional<ObjectId> account_of_token(const Object& object) {
  const std::string& account = object.annotation("kubernetes.io/service-account.name");
  // The type is missing from a Secret of which only the metadata was read.
  const bool typed = is_among(text_at(object.body(), "type"), {"kubernetes.io/service-account-token", ""});
  if (!object.is(secret) || account.empty() || !typed) return std::nullopt;
  return make_id(service_account, object.id().ns, account);
}

std::vector<std::string> iam_annotations() {
  return {"eks.amazonaws.com/role-arn", "iam.gke.io/gcp-service-account", "azure.workload.identity/client-id"};
}

std::vector<std::string> iam_links(const Object& account) {
  std::vector<std::string> links;
  for (const std::string& key : iam_annotations()) {
    if (account.is(service_account) && !account.annotation(key).empty()) {
      links.push_back(key + "=" + account.annotation(key));
    }
  }
  return links;
}

bool is_generated_for(std::string_view account, std::string_view secret_name) {
  // A generated name ends in five random characters, from an alphabet without vowels.
  constexpr std::size_t random = 5;
  if (secret_name.size() <= random) return false;
  const std::string_view stem = secret_name.substr(0, secret_name.size() - random);
  const std::string own(account);
  return (stem == own + "-token-" || stem == own + "-dockercfg-") &&
         secret_name.find_first_not_of("bcdfghjklmnpqrstvwxz0123456789", stem.size()) == std::string_view::npos;
}

bool is_identity(const Object& object) {
  return object.is(service_account) || is_role(object.id()) || is_binding(object.id()) || account_of_token(object);
}

}  // namespace davit::kinds
