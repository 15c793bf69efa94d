# Readiness rules for popular kinds, from each project's API reference. docs/readiness.md describes the form.
#
# Every rule for a kind counts, in this order, and after a rule without readyWhen come the conventions. So a rule says only
# what those miss, or would only guess. failedWhen is for what the controller does not retry. After a change here, add a
# row to tests/unit/health/verdicts_test.cpp.
---
# Argo Rollouts. A step that waits for a promotion is a pause.
apiVersion: davit/v1
kind: ReadinessRule
group: argoproj.io
kinds: [Rollout]
pausedWhen:
- jsonpath={.spec.paused}=true
- jsonpath={.status.phase}=Paused
failedWhen:
- jsonpath={.status.abort}=true
- condition=InvalidSpec
waitingWhen:
- jsonpath={.status.phase}=Progressing
- jsonpath={.status.phase}=Degraded
---
apiVersion: davit/v1
kind: ReadinessRule
group: argoproj.io
kinds: [AnalysisRun, Experiment]
failedWhen:
- jsonpath={.status.phase}=Failed
- jsonpath={.status.phase}=Error
waitingWhen:
- jsonpath={.status.phase}=Running
- jsonpath={.status.phase}=Inconclusive
---
# Carvel
apiVersion: davit/v1
kind: ReadinessRule
group: kappctrl.k14s.io
kinds: [App]
pausedWhen:
- jsonpath={.spec.paused}=true
- jsonpath={.spec.canceled}=true
failedWhen:
- condition=ReconcileFailed
- condition=DeleteFailed
readyWhen:
- jsonpath={.status.observedGeneration}
- condition=ReconcileSucceeded
---
apiVersion: davit/v1
kind: ReadinessRule
group: packaging.carvel.dev
kinds: [PackageInstall, PackageRepository]
pausedWhen:
- jsonpath={.spec.paused}=true
- jsonpath={.spec.canceled}=true
failedWhen:
- condition=ReconcileFailed
- condition=DeleteFailed
readyWhen:
- jsonpath={.status.observedGeneration}
- condition=ReconcileSucceeded
---
# cert-manager. A Certificate that is being renewed is still of use.
apiVersion: davit/v1
kind: ReadinessRule
group: cert-manager.io
kinds: [Certificate, ClusterIssuer, Issuer]
readyWhen: condition=Ready
statusOptional: true
---
apiVersion: davit/v1
kind: ReadinessRule
group: cert-manager.io
kinds: [CertificateRequest]
failedWhen:
- condition=Denied
- condition=InvalidRequest
- jsonpath={.status.conditions[?(@.type=="Ready")].reason}=Failed
readyWhen: condition=Ready
statusOptional: true
---
# CloudNativePG
apiVersion: davit/v1
kind: ReadinessRule
group: postgresql.cnpg.io
kinds: [Cluster]
pausedWhen:
- jsonpath={.metadata.annotations['cnpg.io/hibernation']}=on
- jsonpath={.metadata.annotations['cnpg.io/reconciliationLoop']}=disabled
readyWhen:
- jsonpath={.status.phase}=Cluster in healthy state
statusOptional: true
---
apiVersion: davit/v1
kind: ReadinessRule
group: postgresql.cnpg.io
kinds: [Backup]
failedWhen:
- jsonpath={.status.phase}=failed
readyWhen:
- jsonpath={.status.phase}=completed
statusOptional: true
---
apiVersion: davit/v1
kind: ReadinessRule
group: postgresql.cnpg.io
kinds: [Database, Publication, Subscription]
readyWhen:
- jsonpath={.status.applied}=true
statusOptional: true
---
# Cluster API
apiVersion: davit/v1
kind: ReadinessRule
group: '*cluster.x-k8s.io'
pausedWhen:
- jsonpath={.metadata.annotations['cluster.x-k8s.io/paused']}
- jsonpath={.spec.paused}=true
failedWhen:
- jsonpath={.status.failureReason}
waitingWhen:
- jsonpath={.status.phase}=Pending
- jsonpath={.status.phase}=Provisioning
- jsonpath={.status.phase}=ScalingUp
- jsonpath={.status.phase}=ScalingDown
- jsonpath={.status.phase}=Failed
---
# Crossplane. A managed resource stays Ready while a change to it cannot be made.
apiVersion: davit/v1
kind: ReadinessRule
group: '*.crossplane.io'
pausedWhen: jsonpath={.metadata.annotations['crossplane.io/paused']}=true
waitingWhen:
- condition=Synced=False
---
apiVersion: davit/v1
kind: ReadinessRule
group: '*.upbound.io'
pausedWhen: jsonpath={.metadata.annotations['crossplane.io/paused']}=true
waitingWhen:
- condition=Synced=False
- condition=LastAsyncOperation=False
---
apiVersion: davit/v1
kind: ReadinessRule
group: pkg.crossplane.io
kinds: [Configuration, Function, Provider]
readyWhen:
- condition=Installed
- condition=Healthy
statusOptional: true
---
apiVersion: davit/v1
kind: ReadinessRule
group: apiextensions.crossplane.io
kinds: [CompositeResourceDefinition]
readyWhen: condition=Established
statusOptional: true
---
# Elastic. Yellow may last, as on a single node, so it is left to the conventions.
apiVersion: davit/v1
kind: ReadinessRule
group: '*.k8s.elastic.co'
pausedWhen: jsonpath={.metadata.annotations['eck.k8s.elastic.co/managed']}=false
waitingWhen:
- jsonpath={.status.health}=unknown
- jsonpath={.status.phase}=ApplyingChanges
- jsonpath={.status.phase}=MigratingData
- jsonpath={.status.phase}=Stalled
- jsonpath={.status.phase}=Invalid
---
# External Secrets
apiVersion: davit/v1
kind: ReadinessRule
group: external-secrets.io
kinds: [ClusterExternalSecret, ClusterSecretStore, ExternalSecret, PushSecret, SecretStore]
readyWhen: condition=Ready
statusOptional: true
---
# Flux
apiVersion: davit/v1
kind: ReadinessRule
group: kustomize.toolkit.fluxcd.io
kinds: [Kustomization]
pausedWhen: jsonpath={.spec.suspend}=true
failedWhen: condition=Stalled
waitingWhen:
- condition=Ready=False
- condition=Reconciling
readyWhen:
- condition=Ready
---
apiVersion: davit/v1
kind: ReadinessRule
group: helm.toolkit.fluxcd.io
kinds: [HelmRelease]
pausedWhen: jsonpath={.spec.suspend}=true
failedWhen: condition=Stalled
waitingWhen:
- condition=Ready=False
- condition=Reconciling
readyWhen:
- condition=Ready
---
apiVersion: davit/v1
kind: ReadinessRule
group: source.toolkit.fluxcd.io
kinds: [Bucket, GitRepository, OCIRepository]
pausedWhen: jsonpath={.spec.suspend}=true
failedWhen: condition=Stalled
waitingWhen:
- condition=Ready=False
- condition=Reconciling
readyWhen:
- condition=Ready
---
apiVersion: davit/v1
kind: ReadinessRule
group: fluxcd.controlplane.io
kinds: [ResourceSet]
pausedWhen: jsonpath={.spec.suspend}=true
failedWhen: condition=Stalled
waitingWhen:
- condition=Ready=False
- condition=Reconciling
readyWhen:
- condition=Ready
---
# Gateway API
apiVersion: davit/v1
kind: ReadinessRule
group: gateway.networking.k8s.io
kinds: [Gateway]
waitingWhen:
- condition=Accepted=False
- condition=Programmed=False
- jsonpath={.status.listeners[*].conditions[?(@.type=="Accepted")].status}=False
- jsonpath={.status.listeners[*].conditions[?(@.type=="ResolvedRefs")].status}=False
---
apiVersion: davit/v1
kind: ReadinessRule
group: gateway.networking.k8s.io
waitingWhen:
- jsonpath={.status.parents[*].conditions[?(@.type=="Accepted")].status}=False
- jsonpath={.status.parents[*].conditions[?(@.type=="ResolvedRefs")].status}=False
- jsonpath={.status.ancestors[*].conditions[?(@.type=="Accepted")].status}=False
- jsonpath={.status.ancestors[*].conditions[?(@.type=="ResolvedRefs")].status}=False
---
# Karpenter
apiVersion: davit/v1
kind: ReadinessRule
group: 'karpenter.*'
kinds: [EC2NodeClass, NodeClaim, NodePool]
readyWhen: condition=Ready
statusOptional: true
---
# KEDA. One that is not Active only has nothing to do.
apiVersion: davit/v1
kind: ReadinessRule
group: keda.sh
kinds: [ScaledJob, ScaledObject]
pausedWhen:
- condition=Paused
- jsonpath={.metadata.annotations['autoscaling.keda.sh/paused']}=true
- jsonpath={.metadata.annotations['autoscaling.keda.sh/paused-replicas']}
waitingWhen: condition=Fallback
readyWhen: condition=Ready
statusOptional: true
---
# OLM. Installed stays true for the old bundle while an upgrade is being retried.
apiVersion: davit/v1
kind: ReadinessRule
group: olm.operatorframework.io
kinds: [ClusterExtension]
failedWhen:
- jsonpath={.status.conditions[?(@.type=="Progressing")].reason}=Blocked
waitingWhen:
- jsonpath={.status.conditions[?(@.type=="Progressing")].reason}=Retrying
- jsonpath={.status.conditions[?(@.type=="Progressing")].reason}=RollingOut
readyWhen: condition=Installed
---
apiVersion: davit/v1
kind: ReadinessRule
group: operators.coreos.com
kinds: [ClusterServiceVersion]
readyWhen:
- jsonpath={.status.phase}=Succeeded
statusOptional: true
---
# An install plan that waits for approval is a pause.
apiVersion: davit/v1
kind: ReadinessRule
group: operators.coreos.com
kinds: [Subscription]
pausedWhen:
- jsonpath={.status.conditions[?(@.type=="InstallPlanPending")].reason}=RequiresApproval
failedWhen: condition=InstallPlanFailed
waitingWhen:
- condition=ResolutionFailed
- condition=InstallPlanPending
readyWhen: jsonpath={.status.installedCSV}
statusOptional: true
---
apiVersion: davit/v1
kind: ReadinessRule
group: operators.coreos.com
kinds: [CatalogSource]
readyWhen:
- jsonpath={.status.connectionState.lastObservedState}=READY
statusOptional: true
---
# OpenTelemetry. A collector says how many of its pods are ready as a fraction, which the conventions read.
apiVersion: davit/v1
kind: ReadinessRule
group: opentelemetry.io
kinds: [Instrumentation]
readyWhen: create
---
apiVersion: davit/v1
kind: ReadinessRule
group: opentelemetry.io
kinds: [OpenTelemetryCollector]
pausedWhen: jsonpath={.spec.managementState}=unmanaged
---
# The Prometheus operator
apiVersion: davit/v1
kind: ReadinessRule
group: monitoring.coreos.com
kinds: [Alertmanager, Prometheus, PrometheusAgent, ThanosRuler]
pausedWhen: jsonpath={.spec.paused}=true
readyWhen:
- condition=Reconciled
- condition=Available
statusOptional: true
---
# These get a status only behind a feature gate.
apiVersion: davit/v1
kind: ReadinessRule
group: monitoring.coreos.com
kinds: [AlertmanagerConfig, PodMonitor, Probe, PrometheusRule, ScrapeConfig, ServiceMonitor]
readyWhen: create
---
# RabbitMQ
apiVersion: davit/v1
kind: ReadinessRule
group: rabbitmq.com
kinds: [RabbitmqCluster]
pausedWhen:
- jsonpath={.metadata.labels['rabbitmq.com/pauseReconciliation']}=true
- jsonpath={.spec.replicas}=0
readyWhen:
- condition=ReconcileSuccess
- condition=AllReplicasReady
- condition=ClusterAvailable
statusOptional: true
---
# Rook. HEALTH_WARN may last, so it is left to the conventions.
apiVersion: davit/v1
kind: ReadinessRule
group: ceph.rook.io
kinds: [CephCluster]
waitingWhen:
- jsonpath={.status.ceph.health}=HEALTH_ERR
- jsonpath={.status.phase}=Progressing
- jsonpath={.status.phase}=Connecting
- jsonpath={.status.phase}=Failure
---
# Sealed Secrets
apiVersion: davit/v1
kind: ReadinessRule
group: bitnami.com
kinds: [SealedSecret]
readyWhen: condition=Synced
statusOptional: true
---
# Strimzi. A KafkaNodePool has no conditions.
apiVersion: davit/v1
kind: ReadinessRule
group: kafka.strimzi.io
kinds: [Kafka, KafkaBridge, KafkaConnect, KafkaConnector, KafkaMirrorMaker2, KafkaTopic, KafkaUser]
pausedWhen:
- jsonpath={.metadata.annotations['strimzi.io/pause-reconciliation']}=true
waitingWhen: condition=NotReady
readyWhen: condition=Ready
statusOptional: true
