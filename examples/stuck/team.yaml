# A resource whose controller cleans up as an account. It needs the CRD in ../shop/crd.yaml, and the controller that the
# cluster of `examples/demo --keep` runs. To stage the hang, and cure it:
#
#   kubectl apply -f examples/shop/crd.yaml
#   kubectl wait --for condition=Established crd/bundles.example.com
#   kubectl apply -f examples/stuck
#   kubectl wait --for condition=Ready -n team bundle/apps
#   kubectl delete -n team rolebinding/reconciler serviceaccount/reconciler
#   kubectl delete namespace team --wait=false
#   kubectl wait --for condition=NamespaceFinalizersRemaining namespace/team
#   davit doctor -A || echo "exit code $?"
#   davit doctor namespace/team --fix -f examples/stuck --beyond-namespace --yes
apiVersion: v1
kind: Namespace
metadata: {name: team}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: reconciler, namespace: team}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reconciler, namespace: team}
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [create, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reconciler, namespace: team}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reconciler}
subjects:
- {kind: ServiceAccount, name: reconciler, namespace: team}
---
apiVersion: example.com/v1
kind: Bundle
metadata: {name: apps, namespace: team}
spec:
  serviceAccountName: reconciler
  impersonates: true # The controller needs no token, so rights alone can serve it once the account is gone.
