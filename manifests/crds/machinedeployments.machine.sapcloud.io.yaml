# Generated from src/api by `make manifests`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: machinedeployments.machine.sapcloud.io
spec:
  group: machine.sapcloud.io
  names:
    kind: MachineDeployment
    plural: machinedeployments
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.replicas
      name: Desired
      type: integer
    - jsonPath: .status.replicas
      name: Current
      type: integer
    - jsonPath: .status.availableReplicas
      name: Available
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: The machines of one pool in one zone.
        properties:
          spec:
            properties:
              autoPreserveFailedMachineMax:
                format: int32
                type: integer
              minReadySeconds:
                format: int32
                type: integer
              paused:
                description: >-
                  MCM then scales, but does not roll. It is ours only if the roll's record says
                  so.
                type: boolean
              replicas:
                description: Belongs to the autoscaler while it is within the pool's bounds.
                format: int32
                type: integer
              revisionHistoryLimit:
                format: int32
                type: integer
              selector:
                description: >-
                  A label selector is a label query over a set of resources. The result of
                  matchLabels and matchExpressions are ANDed. An empty label selector matches all
                  objects. A null label selector matches no objects.
                properties:
                  matchExpressions:
                    description: >-
                      matchExpressions is a list of label selector requirements. The requirements are
                      ANDed.
                    items:
                      description: >-
                        A label selector requirement is a selector that contains values, a key, and an
                        operator that relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies to.
                          type: string
                        operator:
                          description: >-
                            operator represents a key's relationship to a set of values. Valid operators
                            are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: >-
                            values is an array of string values. If the operator is In or NotIn, the values
                            array must be non-empty. If the operator is Exists or DoesNotExist, the values
                            array must be empty. This array is replaced during a strategic merge patch.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the
                      matchLabels map is equivalent to an element of matchExpressions, whose key field is
                      "key", the operator is "In", and the values array contains only "value". The
                      requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
              strategy:
                properties:
                  inPlaceUpdate:
                    properties:
                      maxSurge:
                        description: >-
                          IntOrString is a type that can hold an int32 or a string.  When used in JSON or
                          YAML marshalling and unmarshalling, it produces or consumes the inner type. 
                          This allows you to have, for example, a JSON field that can accept a name or number.
                        x-kubernetes-int-or-string: true
                      maxUnavailable:
                        description: >-
                          IntOrString is a type that can hold an int32 or a string.  When used in JSON or
                          YAML marshalling and unmarshalling, it produces or consumes the inner type. 
                          This allows you to have, for example, a JSON field that can accept a name or number.
                        x-kubernetes-int-or-string: true
                      orchestrationType:
                        description: "`Auto` or `Manual`, for updates in place."
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  rollingUpdate:
                    properties:
                      maxSurge:
                        description: >-
                          IntOrString is a type that can hold an int32 or a string.  When used in JSON or
                          YAML marshalling and unmarshalling, it produces or consumes the inner type. 
                          This allows you to have, for example, a JSON field that can accept a name or number.
                        x-kubernetes-int-or-string: true
                      maxUnavailable:
                        description: >-
                          IntOrString is a type that can hold an int32 or a string.  When used in JSON or
                          YAML marshalling and unmarshalling, it produces or consumes the inner type. 
                          This allows you to have, for example, a JSON field that can accept a name or number.
                        x-kubernetes-int-or-string: true
                      orchestrationType:
                        description: "`Auto` or `Manual`, for updates in place."
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type:
                    description: "`RollingUpdate` or `InPlaceUpdate`."
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              template:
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
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            properties:
              availableReplicas:
                format: int32
                type: integer
              conditions:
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
              failedMachines:
                items:
                  properties:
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
                    name:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              observedGeneration:
                format: int64
                type: integer
              preservedFailedReplicas:
                format: int32
                type: integer
              readyReplicas:
                format: int32
                type: integer
              replicas:
                format: int32
                type: integer
              unavailableReplicas:
                format: int32
                type: integer
              updatedReplicas:
                format: int32
                type: integer
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      scale:
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
