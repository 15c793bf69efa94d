# yaml-language-server: $schema=../../docs/stack.schema.json
apiVersion: davit/v1
kind: Stack
name: platform
namespace: platform
# These two share the current cluster. Give each a context to put it on its own.
targets:
- name: staging
- name: prod
  needs: [staging]
# The order here does not matter: davit finds that storefront needs installer and crds.
apps:
- name: storefront
  namespace: staging
  files: [storefront.yaml]
  overrides:
    prod: {namespace: prod}
- name: installer
  namespace: staging
  files: [installer.yaml]
  overrides:
    prod: {namespace: prod}
- name: guestbook
  namespace: staging
  helm: {chart: ../chart}
  overrides:
    prod:
      namespace: prod
      helm: {values: [guestbook-prod.yaml]}
- name: worker
  namespace: staging
  kustomize: ../kustomize/base
  overrides:
    prod: {namespace: prod, kustomize: ../kustomize/prod}
- name: crds
  files: [../shop/crd.yaml]
  targets: [staging]
