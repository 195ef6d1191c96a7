# Generated from src/api by `make manifests`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: machineclasses.machine.sapcloud.io
spec:
  group: machine.sapcloud.io
  names:
    kind: MachineClass
    plural: machineclasses
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          How to create one kind of machine in one zone. Editing a class never replaces a
          machine.
        properties:
          credentialsSecretRef:
            description: The Secret with the cloud's credentials.
            properties:
              name:
                description: The Secret's name.
                type: string
              namespace:
                description: The Secret's namespace.
                type: string
            type: object
            x-kubernetes-preserve-unknown-fields: true
          nodeTemplate:
            description: What a node will offer, so that the autoscaler can scale from zero.
            properties:
              architecture:
                description: The CPU architecture.
                type: string
              capacity:
                additionalProperties:
                  description: An amount such as 100m or 8Gi.
                  x-kubernetes-int-or-string: true
                description: CPU, memory, GPUs and extended resources.
                type: object
              instanceType:
                description: The machine type.
                type: string
              region:
                description: The region.
                type: string
              virtualCapacity:
                additionalProperties:
                  description: An amount such as 100m or 8Gi.
                  x-kubernetes-int-or-string: true
                description: Resources that are advertised without hardware behind them.
                type: object
              zone:
                description: The zone.
                type: string
            type: object
            x-kubernetes-preserve-unknown-fields: true
          provider:
            description: The name of MCM's driver, such as `AWS`.
            type: string
          providerSpec:
            description: The driver's description of the machine.
            type: object
            x-kubernetes-preserve-unknown-fields: true
          secretRef:
            description: The Secret with the user data.
            properties:
              name:
                description: The Secret's name.
                type: string
              namespace:
                description: The Secret's namespace.
                type: string
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources: {}
