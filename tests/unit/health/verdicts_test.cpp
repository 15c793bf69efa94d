// What each status is taken to mean. The generation is always 2, and a verdict is matched by its beginning.
#include "base/text.hpp"
#include "health/readiness.hpp"
#include "support/manifests.hpp"
#include "support/process.hpp"

namespace davit::test {
namespace {

struct Verdict {
  const char* type;
  const char* spec;
  const char* status;
  const char* verdict;
  const char* metadata = "";
};

void check_verdicts(const std::vector<Verdict>& rows) {
  for (const Verdict& row : rows) {
    const Words type = words(row.type);
    const health::Readiness readiness =
        health::readiness(objects(object(type[0], type[1], std::string("x, generation: 2, ") + row.metadata,
                                         "spec: {" + std::string(row.spec) + "}\nstatus: {" + row.status + "}"))
                              .front());
    const char* state = std::array{"ready: ", "pending: ", "failed: "}.at(static_cast<std::size_t>(readiness.state));
    const std::string verdict = (readiness.is_guess ? "guess: " : state) + readiness.detail;
    CHECK_MESSAGE(verdict.starts_with(row.verdict), std::string(row.type), " ", std::string(row.status), " gave ",
                  verdict);
  }
}

TEST_CASE("readiness is judged for the current generation") {
  const char* const deployment = "apps/v1 Deployment";
  const char* const flux = "helm.toolkit.fluxcd.io/v2 HelmRelease";
  const char* const olm = "olm.operatorframework.io/v1 ClusterExtension";
  check_verdicts({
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
      {deployment, "", "observedGeneration: 2, conditions: [{type: ReplicaFailure, status: 'True', message: quota}]",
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
      {"example.com/v1 Widget", "", "conditions: [{type: Ready, status: 'True', observedGeneration: 1}]", "pending"},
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
      {flux, "", "observedGeneration: 2, conditions: [{type: Ready, status: 'True', observedGeneration: 2}]", "ready"},
      {olm, "", "", "pending"},
      {olm, "",
       "conditions: [{type: Installed, status: 'True'}, {type: Progressing, status: 'True', reason: Succeeded}]",
       "ready"},
      {olm, "",
       "conditions: [{type: Installed, status: 'True'}, {type: Progressing, status: 'True', reason: Retrying}]",
       "pending: Retrying"},
      {olm, "", "conditions: [{type: Progressing, status: 'False', reason: Blocked}]", "failed: Blocked"},
      {olm, "",
       "conditions: [{type: Installed, status: 'True'}, {type: Progressing, status: 'False', reason: Blocked}]",
       "failed: Blocked"},
  });
}

TEST_CASE("conventions are firm where a status speaks of the whole resource, and otherwise only guess") {
  const char* const any = "example.com/v1 Widget";
  check_verdicts({
      {any, "", "observedGeneration: '1'", "pending: its controller"},
      {any, "", "observedGeneration: 7fcc96c7b7", "ready"},
      {any, "", "conditions: [{type: Available, status: 'False', message: down}]", "pending: down"},
      {any, "", "conditions: [{type: Degraded, status: 'True'}]", "pending: Degraded is True"},
      {any, "", "conditions: [{type: Degraded, status: 'False'}, {type: NoWarnings, status: 'False'}]", "ready"},
      {any, "", "conditions: [{type: Ready, status: 'False'}, {type: Ready, status: 'True'}]", "ready"},
      {any, "", "conditions: [{type: Ready, status: true}]", "ready"},
      {any, "", "conditions: [{type: example.com/backup-ready, status: 'False'}]", "guess"},
      {any, "", "conditions: [{type: Ready, status: 'True'}, {type: RollingUpdate, status: 'True'}]", "guess"},
      {any, "", "conditions: [{type: Ready, status: 'True'}, {type: ScalingActive, status: 'True'}]", "ready"},
      {any, "", "conditions: [{type: Progressing, status: 'True', reason: NewReplicaSetAvailable}]", "ready"},
      {any, "", "conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]", "pending"},
      {any, "", "conditions: [{type: Launched, status: 'True'}]", "guess: none of its conditions"},
      {any, "", "parents: [{conditions: [{type: Accepted, status: 'False'}]}]", "guess: status.parents[]: Accepted"},
      {any, "", "history: [{phase: Failed}], lastRun: {state: Error}", "ready"},
      {any, "", "phase: Failed, message: no disk", "pending: status.phase is Failed: no disk"},
      {any, "", "state: CREATE_IN_PROGRESS", "pending"},
      {any, "", "phase: Running", "ready"},
      {any, "", "phase: Serving", "ready"},
      {any, "", "health: yellow", "guess"},
      {any, "", "ready: false", "pending"},
      {any, "replicas: 3", "readyReplicas: 2", "pending: 2 of 3 ready"},
      {any, "replicas: 3", "replicas: 3", "ready"},
      {any, "", "expectedNodes: 2", "guess: 0 of 2 ready"},
      {any, "suspend: true", "observedGeneration: 1, ready: false", "ready: suspended"},
      {any, "", "conditions: [{type: Paused, status: 'True'}, {type: Ready, status: 'False'}]", "ready: paused"},
      {any, "", "ready: false, conditions: [{type: BackupsSuspended, status: 'True'}]", "pending"},
  });
}

TEST_CASE("popular kinds have rules for what conventions would miss, or only guess") {
  const char* const rollout = "argoproj.io/v1alpha1 Rollout";
  const char* const postgres = "postgresql.cnpg.io/v1 Cluster";
  const char* const scaled = "keda.sh/v1alpha1 ScaledObject";
  const char* const subscription = "operators.coreos.com/v1alpha1 Subscription";
  const char* const unready = "conditions: [{type: Ready, status: 'False'}]";
  const char* const unsynced = "conditions: [{type: Ready, status: 'True'}, {type: Synced, status: 'False'}]";
  check_verdicts({
      {rollout, "replicas: 5", "phase: Paused, readyReplicas: 5, updatedReplicas: 1", "ready: paused"},
      {rollout, "", "observedGeneration: '2', abort: true, message: aborted", "failed"},
      {rollout, "", "observedGeneration: '1', abort: true", "pending: its controller"},
      {"cert-manager.io/v1 Certificate", "", "", "guess: no status"},
      {"cert-manager.io/v1 Certificate", "", "conditions: [{type: Issuing, status: 'True'}]",
       "pending: no condition Ready"},
      {"cert-manager.io/v1 Certificate", "",
       "conditions: [{type: Issuing, status: 'True'}, {type: Ready, status: 'True'}]", "ready"},
      {"cert-manager.io/v1 CertificateRequest", "", "conditions: [{type: Denied, status: 'True'}]", "failed"},
      {postgres, "", "phase: Setting up primary", "pending: status.phase is Setting up primary"},
      {postgres, "", "phase: Cluster in healthy state", "ready"},
      {postgres, "", unready, "ready: paused", "annotations: {cnpg.io/hibernation: 'on'}"},
      {"cluster.x-k8s.io/v1beta1 Machine", "", "failureReason: CreateError, failureMessage: no image", "failed"},
      {"controlplane.cluster.x-k8s.io/v1beta1 KubeadmControlPlane", "", unready, "ready: paused",
       "annotations: {cluster.x-k8s.io/paused: ''}"},
      {"s3.aws.upbound.io/v1beta1 Bucket", "", unsynced, "pending: Synced is False"},
      {"s3.aws.crossplane.io/v1beta1 Bucket", "", unsynced, "ready: paused",
       "annotations: {crossplane.io/paused: 'true'}"},
      {"pkg.crossplane.io/v1 Provider", "", "conditions: [{type: Installed, status: 'True'}]",
       "pending: no condition Healthy"},
      {"elasticsearch.k8s.elastic.co/v1 Elasticsearch", "", "health: unknown, phase: Ready", "pending"},
      {"external-secrets.io/v1 ExternalSecret", "", "binding: {name: a}", "pending"},
      {"gateway.networking.k8s.io/v1 HTTPRoute", "",
       "parents: [{conditions: [{type: ResolvedRefs, status: 'False', reason: BackendNotFound}]}]",
       "pending: BackendNotFound"},
      {"karpenter.sh/v1 NodeClaim", "", "conditions: [{type: Launched, status: 'True'}]", "pending"},
      {"karpenter.k8s.aws/v1 EC2NodeClass", "", "conditions: [{type: SubnetsReady, status: 'True'}]", "pending"},
      {scaled, "", "conditions: [{type: Ready, status: 'True'}, {type: Active, status: 'False'}]", "ready"},
      {scaled, "", "conditions: [{type: Ready, status: 'True'}, {type: Fallback, status: 'True'}]", "pending"},
      {scaled, "", unready, "ready: paused", "annotations: {autoscaling.keda.sh/paused-replicas: '0'}"},
      {subscription, "",
       "state: UpgradePending, conditions: [{type: InstallPlanPending, status: 'True', reason: RequiresApproval}]",
       "ready: paused"},
      {subscription, "", "conditions: [{type: InstallPlanFailed, status: 'True'}]", "failed"},
      {"opentelemetry.io/v1beta1 OpenTelemetryCollector", "", "scale: {statusReplicas: 1/3}", "pending"},
      {"monitoring.coreos.com/v1 Prometheus", "",
       "conditions: [{type: Reconciled, status: 'True'}, {type: Available, status: Degraded}]",
       "pending: Available is Degraded"},
      {"rabbitmq.com/v1beta1 RabbitmqCluster", "", "conditions: [{type: ReconcileSuccess, status: 'False'}]",
       "pending"},
      {"ceph.rook.io/v1 CephCluster", "", "ceph: {health: HEALTH_ERR}", "pending"},
      {"bitnami.com/v1alpha1 SealedSecret", "", "observedGeneration: 2", "pending: no condition Synced"},
      {"kafka.strimzi.io/v1beta2 Kafka", "", "conditions: [{type: NotReady, status: 'True', reason: Creating}]",
       "pending: Creating"},
      {"kappctrl.k14s.io/v1alpha1 App", "",
       "observedGeneration: 2, usefulErrorMessage: no account, conditions: [{type: ReconcileFailed, status: 'True'}]",
       "failed: no account"},
  });
}

}  // namespace
}  // namespace davit::test
