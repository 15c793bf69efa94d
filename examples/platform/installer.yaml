apiVersion: v1
kind: ServiceAccount
metadata:
  name: installer
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: installer
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: installer
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: installer}
subjects:
- {kind: ServiceAccount, name: installer}
