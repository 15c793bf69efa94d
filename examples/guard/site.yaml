# A custom resource, the account that it acts as, and its operator. It needs the CRD in ../shop/crd.yaml.
#
#   davit deploy -a site -f examples/shop/crd.yaml -f examples/guard --guard
#   kubectl delete namespace site       # refused while Bundle/pages exists
apiVersion: v1
kind: Namespace
metadata: {name: site}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: publisher, namespace: site}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: publisher-token
  namespace: site
  annotations: {kubernetes.io/service-account.name: publisher}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: publisher, namespace: site}
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [create, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: publisher, namespace: site}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: publisher}
subjects:
- {kind: ServiceAccount, name: publisher, namespace: site}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: operator, namespace: site}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: site-operator}
rules:
- {apiGroups: [example.com], resources: [bundles, bundles/status], verbs: [get, list, watch, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: site-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: site-operator}
subjects:
- {kind: ServiceAccount, name: operator, namespace: site}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: site}
spec:
  selector:
    matchLabels: {app: operator}
  template:
    metadata:
      labels: {app: operator}
    spec:
      serviceAccountName: operator
      containers:
      - {name: operator, image: "bundle-operator:1.0"}
---
apiVersion: example.com/v1
kind: Bundle
metadata: {name: pages, namespace: site}
spec:
  serviceAccountName: publisher
