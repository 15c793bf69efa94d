#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "health/readiness.hpp"
#include "kinds/accounts.hpp"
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

TEST_CASE("readiness is judged for the current generation, which here is 2") {
  struct Row {
    const char* type;
    const char* spec;
    const char* status;
    const char* verdict;
  };
  const char* const deployment = "apps/v1 Deployment";
  const char* const flux = "helm.toolkit.fluxcd.io/v2 HelmRelease";
  const char* const olm = "olm.operatorframework.io/v1 ClusterExtension";
  for (const Row& row : std::vector<Row>{
           {deployment, "", "observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1",
            "pending: its controller"},
           {deployment, "", "observedGeneration: 2, replicas: 2, updatedReplicas: 1, availableReplicas: 1",
            "pending: 1 old pod"},
           {deployment, "replicas: 3", "observedGeneration: 2, replicas: 3, updatedReplicas: 3, availableReplicas: 2",
            "pending: 2 of 3 ready"},
           {deployment, "replicas: 1", "observedGeneration: 2, replicas: 3, updatedReplicas: 3, availableReplicas: 3",
            "pending: 2 old pods"},
           {deployment, "replicas: 0", "observedGeneration: 2", "ready"},
           {deployment, "",
            "observedGeneration: 2, conditions: [{type: Progressing, status: 'False', reason: "
            "ProgressDeadlineExceeded}]",
            "failed: ProgressDeadline"},
           {deployment, "",
            "observedGeneration: 2, conditions: [{type: ReplicaFailure, status: 'True', message: quota}]",
            "pending: quota"},
           {"apps/v1 DaemonSet", "",
            "observedGeneration: 2, desiredNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 2",
            "pending: 1 of 2 updated"},
           {"batch/v1 Job", "suspend: true", "", "ready"},
           {"v1 Pod", "", "phase: Running", "pending"},
           {"v1 Pod", "", "phase: Failed", "failed"},
           {"v1 PersistentVolumeClaim", "", "phase: Lost", "failed"},
           {"apiextensions.k8s.io/v1 CustomResourceDefinition", "",
            "conditions: [{type: NamesAccepted, status: 'False', message: taken}]", "failed: taken"},
           {"example.com/v1 Widget", "", "", "ready"},
           {"example.com/v1 Widget", "", "conditions: [{type: Ready, status: 'True', observedGeneration: 1}]",
            "pending"},
           {"example.com/v1 Widget", "", "conditions: [{type: Ready, status: Unknown}]", "pending: Ready is Unknown"},
           {"packaging.carvel.dev/v1alpha1 PackageInstall", "",
            "observedGeneration: 2, conditions: [{type: Reconciling, status: 'True'}]", "pending"},
           {flux, "", "observedGeneration: -1", "pending"},
           {flux, "suspend: true", "", "ready"},
           {flux, "",
            "observedGeneration: 1, conditions: [{type: Ready, status: 'False', observedGeneration: 2, message: no "
            "chart}]",
            "pending: no chart"},
           {flux, "", "conditions: [{type: Stalled, status: 'True', observedGeneration: 2, reason: RetriesExceeded}]",
            "failed: RetriesExceeded"},
           {flux, "", "observedGeneration: 2, conditions: [{type: Ready, status: 'True', observedGeneration: 2}]",
            "ready"},
           {olm, "", "", "pending"},
           {olm, "",
            "conditions: [{type: Installed, status: 'True'}, {type: Progressing, status: 'True', reason: Succeeded}]",
            "ready"},
           {olm, "",
            "conditions: [{type: Installed, status: 'True'}, {type: Progressing, status: 'True', reason: Retrying}]",
            "pending: Retrying"},
           {olm, "", "conditions: [{type: Progressing, status: 'False', reason: Blocked}]", "failed: Blocked"},
       }) {
    const health::Readiness readiness = health::readiness(
        one(row.type, "x, generation: 2", "spec: {" + std::string(row.spec) + "}\nstatus: {" + row.status + "}"));
    const std::string verdict =
        std::array{"ready: ", "pending: ", "failed: "}.at(static_cast<std::size_t>(readiness.state)) + readiness.detail;
    CHECK_MESSAGE(verdict.starts_with(row.verdict), row.type, " ", row.status, " gave ", verdict);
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

}  // namespace
}  // namespace davit::test
