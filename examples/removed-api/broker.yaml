# An account bundled with a PodSecurityPolicy, which Kubernetes 1.25 removed.
#
#   davit deploy -a broker -f examples/removed-api                    # names the policy, and changes nothing
#   davit deploy -a broker -f examples/removed-api --skip-unserved    # deploys the rest
apiVersion: v1
kind: ServiceAccount
metadata: {name: broker}
---
apiVersion: policy/v1beta1
kind: PodSecurityPolicy
metadata: {name: broker}
spec:
  seLinux: {rule: RunAsAny}
  runAsUser: {rule: MustRunAsNonRoot}
  supplementalGroups: {rule: RunAsAny}
  fsGroup: {rule: RunAsAny}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: broker}
rules:
- {apiGroups: [policy], resources: [podsecuritypolicies], resourceNames: [broker], verbs: [use]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: broker}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: broker}
subjects:
- {kind: ServiceAccount, name: broker}
