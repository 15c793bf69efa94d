# An app that runs as one account, and is installed by another that has no more rights than that takes.
#
#   davit rbac -a reporter -f examples/installer --service-account installer | kubectl apply -f -
#   davit service-account token installer --as-kubeconfig > installer.kubeconfig
#   davit deploy -a reporter -f examples/installer --kubeconfig installer.kubeconfig
apiVersion: v1
kind: ServiceAccount
metadata: {name: reporter}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reporter}
rules:
- {apiGroups: [""], resources: [events], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reporter}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reporter}
subjects:
- {kind: ServiceAccount, name: reporter}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: reporter}
spec:
  selector:
    matchLabels: {app: reporter}
  template:
    metadata:
      labels: {app: reporter}
    spec:
      serviceAccountName: reporter
      containers:
      - {name: reporter, image: "reporter:1.0"}
