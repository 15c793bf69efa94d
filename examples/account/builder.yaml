# An account with a pull secret and a long-lived token. The deploy ends once the cluster has filled in the token.
#
#   davit deploy -a builder -f examples/account
#   davit service-account list
#   davit service-account export builder
apiVersion: v1
kind: ServiceAccount
metadata: {name: builder}
automountServiceAccountToken: false
imagePullSecrets:
- name: registry
secrets:
- name: builder-token
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: builder-token
  annotations: {kubernetes.io/service-account.name: builder}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/dockerconfigjson
metadata: {name: registry}
stringData:
  .dockerconfigjson: '{"auths": {}}'
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: builder}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
- {kind: ServiceAccount, name: builder}
