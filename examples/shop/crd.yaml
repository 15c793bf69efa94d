# The throwaway cluster runs a controller for Bundles. Like Flux and kapp-controller, it acts as the account that a
# resource names, and holds a finalizer until it has cleaned up with that account's rights.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: bundles.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Bundle, plural: bundles}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              serviceAccountName: {type: string}
              targetNamespace: {type: string}
              impersonates: {type: boolean}
          status:
            type: object
            properties:
              observedGeneration: {type: integer}
              conditions:
                type: array
                items: {type: object, x-kubernetes-preserve-unknown-fields: true}
