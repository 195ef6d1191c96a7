# Generated from src/api by `make manifests`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusters.extensions.gardener.cloud
spec:
  group: extensions.gardener.cloud
  names:
    kind: Cluster
    plural: clusters
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Gardenlet's copy of a Shoot and its CloudProfile. It is named after the shoot's
          namespace.
        properties:
          spec:
            properties:
              cloudProfile:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              shoot:
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources: {}
