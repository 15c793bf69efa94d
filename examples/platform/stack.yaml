# yaml-language-server: $schema=../../docs/stack.schema.json
apiVersion: davit/v1
kind: Stack
name: platform
namespace: platform
variables: {replicas: 1, overlay: base}
# These two share the current cluster. Give each a context to put it on its own.
targets:
- name: staging
- {name: prod, needs: [staging], variables: {replicas: 2, overlay: prod}}
defaults:
  namespace: ${target.name}
# The order here does not matter: davit finds that storefront needs installer and crds.
apps:
- {name: storefront, files: [storefront.yaml]}
- {name: installer, files: [installer.yaml]}
- name: guestbook
  helm:
    chart: ../chart
    values: [{replicas: "${var.replicas}"}]
  patches:
  - target: {kind: Deployment}
    patch: {spec: {revisionHistoryLimit: 3}}
- {name: worker, kustomize: "../kustomize/${var.overlay}"}
- {name: crds, namespace: platform, files: [../shop/crd.yaml], targets: [staging]}
