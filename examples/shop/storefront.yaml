apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: installer
  namespace: shop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: installer
  namespace: shop
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: installer
  namespace: shop
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: installer}
subjects:
- {kind: ServiceAccount, name: installer, namespace: shop}
---
apiVersion: example.com/v1
kind: Bundle
metadata:
  name: storefront
  namespace: shop
spec:
  serviceAccountName: installer
