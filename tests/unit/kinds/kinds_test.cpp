#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "kinds/accounts.hpp"
#include "kinds/removed_apis.hpp"
#include "kinds/workloads.hpp"
#include "support/manifests.hpp"

namespace davit::test {
namespace {

Object one(const std::string& type, const std::string& name, const std::string& rest) {
  const std::vector<std::string> parts = split(type, ' ');
  return objects(object(parts[0], parts[1], name, rest)).front();
}

TEST_CASE("the account that a custom resource names is found in known and usual fields, at any depth") {
  struct Row {
    const char* type;
    const char* name;
    const char* spec;
    const char* account;
  };
  for (const Row& row : std::vector<Row>{
           {"kappctrl.k14s.io/v1alpha1 App", "ns/x", "serviceAccountName: a", "ns/a"},
           {"olm.operatorframework.io/v1 ClusterExtension", "x", "namespace: there, serviceAccount: {name: a}",
            "there/a"},
           {"work.open-cluster-management.io/v1 ManifestWork", "ns/x",
            "executor: {subject: {serviceAccount: {name: a, namespace: there}}}", "there/a"},
           {"argoproj.io/v1alpha1 AppProject", "ns/x",
            "destinationServiceAccounts: [{namespace: there, defaultServiceAccount: a}, {defaultServiceAccount: "
            "'far:b'}]",
            "there/a far/b"},
           {"cert-manager.io/v1 Issuer", "ns/x",
            "acme: {solvers: [{dns01: {route53: {auth: {kubernetes: {serviceAccountRef: {name: a}}}}}}]}", "ns/a"},
           {"external-secrets.io/v1 SecretStore", "ns/x",
            "provider: {azurekv: {serviceAccountRef: {name: a, namespace: there}}}", "there/a"},
           {"kustomize.toolkit.fluxcd.io/v1 Kustomization", "ns/x",
            "decryption: {serviceAccountName: a}, serviceAccountName: b", "ns/a ns/b"},
           {"tekton.dev/v1 PipelineRun", "ns/x", "taskRunSpecs: [{serviceAccountName: a}]", "ns/a"},
           {"infra.contrib.fluxcd.io/v1alpha2 Terraform", "ns/x", "", "ns/tf-runner"},
           {"pkg.crossplane.io/v1beta1 DeploymentRuntimeConfig", "x",
            "deploymentTemplate: {spec: {template: {spec: {serviceAccountName: a}}}}", "/a"},
           {"example.com/v1 Widget", "ns/x", "runner: {service_account: a}", "ns/a"},
           {"example.com/v1 Widget", "ns/x", "serviceAccount: robot@project.iam.example, createServiceAccount: true",
            ""},
       }) {
    std::vector<std::string> found;
    for (const auto& use : kinds::accounts_named_by(one(row.type, row.name, "spec: {" + std::string(row.spec) + "}"))) {
      found.push_back(use.account.ns + "/" + use.account.name);
    }
    CHECK_MESSAGE(join(found, " ") == row.account, row.spec);
  }
}

TEST_CASE("a workload's pods are told from those of a namesake") {
  const auto pod_of = [](const std::string& kind, const std::string& owner) {
    return one(
        "v1 Pod",
        "p, labels: {pod-template-hash: abc}, ownerReferences: [{kind: " + kind + ", name: " + owner + ", uid: other}]",
        "");
  };
  const Object web = one("apps/v1 Deployment", "web", "");
  const Object backup = one("batch/v1 CronJob", "backup", "");
  CHECK(kinds::runs_pod(web, pod_of("ReplicaSet", "web-abc")));
  CHECK_FALSE(kinds::runs_pod(web, pod_of("ReplicaSet", "web-admin-abc")));
  CHECK(kinds::runs_pod(backup, pod_of("Job", "backup-29000000")));
  CHECK_FALSE(kinds::runs_pod(backup, pod_of("Job", "backup-now")));
  CHECK_FALSE(kinds::runs_pod(one("apps/v1 StatefulSet", "db, uid: own", ""), pod_of("StatefulSet", "db")));
}

TEST_CASE("an API counts as removed from the version that dropped it") {
  const auto removed_in = [](const char* server) {
    const auto removal = kinds::removal_of("admissionregistration.k8s.io/v1beta1", "ValidatingAdmissionPolicy", server);
    return removal.value_or(kinds::Removal{}).version;
  };
  CHECK(removed_in("1.34") == "1.34");
  CHECK(removed_in("1.33").empty());
}

}  // namespace
}  // namespace davit::test
