# Generated from src/api by `make manifests`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: managedresources.resources.gardener.cloud
spec:
  group: resources.gardener.cloud
  names:
    kind: ManagedResource
    plural: managedresources
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Objects for gardener-resource-manager to keep in the shoot.
        properties:
          spec:
            properties:
              forceOverwriteAnnotations:
                type: boolean
              injectLabels:
                additionalProperties:
                  type: string
                type: object
              keepObjects:
                description: Whether the objects stay in the shoot when the ManagedResource goes.
                type: boolean
              secretRefs:
                description: The Secrets that hold the manifests.
                items:
                  description: Names a Secret.
                  properties:
                    name:
                      description: The Secret's name.
                      type: string
                    namespace:
                      description: The Secret's namespace.
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
