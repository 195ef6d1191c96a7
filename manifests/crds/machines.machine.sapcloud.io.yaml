# Generated from src/api by `make manifests`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: machines.machine.sapcloud.io
spec:
  group: machine.sapcloud.io
  names:
    kind: Machine
    plural: machines
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.currentStatus.phase
      name: Status
      type: string
    - jsonPath: .metadata.labels.node
      name: Node
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One virtual machine.
        properties:
          spec:
            properties:
              class:
                properties:
                  kind:
                    type: string
                  name:
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              creationTimeout:
                type: string
              disableHealthTimeout:
                type: boolean
              drainTimeout:
                type: string
              healthTimeout:
                type: string
              inPlaceUpdateTimeout:
                type: string
              machinePreserveTimeout:
                type: string
              maxEvictRetries:
                format: int32
                type: integer
              nodeConditions:
                type: string
              nodeTemplate:
                properties:
                  metadata:
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  spec:
                    properties:
                      taints:
                        items:
                          description: >-
                            The node this Taint is attached to has the "effect" on any pod that does not
                            tolerate the Taint.
                          properties:
                            effect:
                              description: >-
                                Required. The effect of the taint on pods that do not tolerate the taint. Valid
                                effects are NoSchedule, PreferNoSchedule and NoExecute.
                              type: string
                            key:
                              description: Required. The taint key to be applied to a node.
                              type: string
                            timeAdded:
                              description: >-
                                TimeAdded represents the time at which the taint was added. It is only written
                                for NoExecute taints.
                              format: date-time
                              type: string
                            value:
                              description: The taint value corresponding to the taint key.
                              type: string
                          required:
                          - effect
                          - key
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              providerID:
                type: string
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            properties:
              conditions:
                description: The conditions of its node.
                items:
                  properties:
                    lastTransitionTime:
                      description: >-
                        Time is a wrapper around time.Time which supports correct marshaling to YAML
                        and JSON.  Wrappers are provided for many of the factory methods that the time
                        package offers.
                      format: date-time
                      type: string
                    message:
                      type: string
                    reason:
                      type: string
                    status:
                      type: string
                    type:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              currentStatus:
                properties:
                  lastUpdateTime:
                    description: >-
                      Time is a wrapper around time.Time which supports correct marshaling to YAML
                      and JSON.  Wrappers are provided for many of the factory methods that the time
                      package offers.
                    format: date-time
                    type: string
                  phase:
                    description: "`Pending`, `Running`, `Terminating`, `Failed` and others."
                    type: string
                  preserveExpiryTime:
                    description: Set while a failed machine is kept for inspection.
                    format: date-time
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              lastOperation:
                properties:
                  description:
                    type: string
                  errorCode:
                    description: The driver's code for a failure, such as `ResourceExhausted`.
                    type: string
                  state:
                    description: "`Processing`, `Failed` or `Successful`."
                    type: string
                  type:
                    description: "`Create`, `Update`, `HealthCheck` or `Delete`, among others."
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
