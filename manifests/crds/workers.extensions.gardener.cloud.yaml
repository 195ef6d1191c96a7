# Generated from src/api by `make manifests`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workers.extensions.gardener.cloud
spec:
  group: extensions.gardener.cloud
  names:
    kind: Worker
    plural: workers
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .spec.region
      name: Region
      type: string
    - jsonPath: .status.lastOperation.state
      name: Status
      type: string
    - jsonPath: .status.lastOperation.progress
      name: Progress
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: The machines that a shoot should have.
        properties:
          spec:
            description: What gardenlet asks for.
            properties:
              class:
                description: The class of extension that is responsible. Unset means `shoot`.
                type: string
              infrastructureProviderStatus:
                description: "The provider's status of the shoot's Infrastructure: networks, roles and keys."
                type: object
                x-kubernetes-preserve-unknown-fields: true
              pools:
                description: The worker pools.
                items:
                  description: A group of machines that are all alike, spread over zones.
                  properties:
                    annotations:
                      additionalProperties:
                        type: string
                      description: Annotations for the nodes.
                      type: object
                    architecture:
                      description: The CPU architecture. Unset means `amd64`.
                      type: string
                    clusterAutoscaler:
                      properties:
                        maxNodeProvisionTime:
                          type: string
                        scaleDownGpuUtilizationThreshold:
                          type: string
                        scaleDownUnneededTime:
                          type: string
                        scaleDownUnreadyTime:
                          type: string
                        scaleDownUtilizationThreshold:
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    dataVolumes:
                      description: Further disks.
                      items:
                        description: A further disk.
                        properties:
                          encrypted:
                            description: Unset leaves it to the provider.
                            type: boolean
                          name:
                            description: Unique within the pool.
                            type: string
                          size:
                            description: For example `50Gi`.
                            type: string
                          type:
                            description: The cloud's name of the disk type.
                            type: string
                        required:
                        - name
                        - size
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    kubeletConfig:
                      description: The part of kubelet's configuration that is hashed.
                      properties:
                        cpuManagerPolicy:
                          type: string
                        evictionHard:
                          properties:
                            imageFSAvailable:
                              type: string
                            imageFSInodesFree:
                              type: string
                            memoryAvailable:
                              type: string
                            nodeFSAvailable:
                              type: string
                            nodeFSInodesFree:
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        kubeReserved:
                          properties:
                            cpu:
                              description: An amount such as 100m or 8Gi.
                              x-kubernetes-int-or-string: true
                            ephemeralStorage:
                              description: An amount such as 100m or 8Gi.
                              x-kubernetes-int-or-string: true
                            memory:
                              description: An amount such as 100m or 8Gi.
                              x-kubernetes-int-or-string: true
                            pid:
                              description: An amount such as 100m or 8Gi.
                              x-kubernetes-int-or-string: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    kubeletDataVolumeName:
                      description: The data volume that holds kubelet's state.
                      type: string
                    kubernetesVersion:
                      description: Kubelet's version. Unset means the shoot's.
                      type: string
                    labels:
                      additionalProperties:
                        type: string
                      description: Labels for the nodes.
                      type: object
                    machineControllerManager:
                      properties:
                        autoPreserveFailedMachineMax:
                          format: int32
                          type: integer
                        disableHealthTimeout:
                          type: boolean
                        inPlaceUpdateTimeout:
                          type: string
                        machineCreationTimeout:
                          type: string
                        machineDrainTimeout:
                          type: string
                        machineHealthTimeout:
                          type: string
                        machinePreserveTimeout:
                          type: string
                        maxEvictRetries:
                          format: int32
                          type: integer
                        nodeConditions:
                          items:
                            type: string
                          type: array
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    machineImage:
                      description: The operating system.
                      properties:
                        name:
                          description: For example `gardenlinux`.
                          type: string
                        version:
                          description: For example `1877.4.0`.
                          type: string
                      required:
                      - name
                      - version
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    machineType:
                      description: The cloud's name of the machine type.
                      type: string
                    maxSurge:
                      description: How many machines may be added during an update.
                      x-kubernetes-int-or-string: true
                    maxUnavailable:
                      description: How many machines may be missing during an update.
                      x-kubernetes-int-or-string: true
                    maximum:
                      description: The most machines, over all zones.
                      format: int32
                      type: integer
                    minimum:
                      description: The fewest machines, over all zones.
                      format: int32
                      type: integer
                    name:
                      description: Unique within the Worker.
                      type: string
                    nodeAgentSecretName:
                      description: Set by gardenlet from the inputs that must replace machines. Selects hash V2.
                      type: string
                    nodeTemplate:
                      description: What a node offers, so that the autoscaler can scale from zero.
                      properties:
                        capacity:
                          additionalProperties:
                            description: An amount such as 100m or 8Gi.
                            x-kubernetes-int-or-string: true
                          description: CPU, memory, GPUs and extended resources.
                          type: object
                        virtualCapacity:
                          additionalProperties:
                            description: An amount such as 100m or 8Gi.
                            x-kubernetes-int-or-string: true
                          description: >-
                            Resources that are advertised without hardware behind them. They never roll a
                            pool.
                          type: object
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    priority:
                      description: The autoscaler prefers pools with a higher priority.
                      format: int32
                      type: integer
                    providerConfig:
                      description: The provider's `WorkerConfig`.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    taints:
                      description: Taints for the nodes.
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
                    updateStrategy:
                      description: How machines are updated. Unset means `AutoRollingUpdate`.
                      type: string
                    userData:
                      description: The boot script, as Gardener before v1.104 gives it.
                      format: byte
                      type: string
                    userDataSecretRef:
                      description: The boot script, in a Secret in the Worker's namespace.
                      properties:
                        key:
                          type: string
                        name:
                          type: string
                        optional:
                          description: Part of the shape, but a machine cannot boot without user data.
                          type: boolean
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    volume:
                      description: The root disk.
                      properties:
                        encrypted:
                          description: Unset leaves it to the provider.
                          type: boolean
                        name:
                          description: The disk's name.
                          type: string
                        size:
                          description: For example `50Gi`.
                          type: string
                        type:
                          description: The cloud's name of the disk type.
                          type: string
                      required:
                      - size
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    zones:
                      description: The zones. A zone's position names its MachineDeployment.
                      items:
                        type: string
                      type: array
                  required:
                  - name
                  - machineType
                  - minimum
                  - maximum
                  - maxSurge
                  - maxUnavailable
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              providerConfig:
                description: The provider's configuration for all pools.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              region:
                description: The cloud region.
                type: string
              secretRef:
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
              sshPublicKey:
                description: The public key for SSH access to the machines.
                format: byte
                type: string
              type:
                description: The provider, such as `aws`.
                type: string
            required:
            - type
            - region
            - secretRef
            - pools
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: What the extension reports.
            properties:
              inPlaceUpdates:
                properties:
                  workerPoolToHashMap:
                    additionalProperties:
                      type: string
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
              lastError:
                properties:
                  codes:
                    items:
                      type: string
                    type: array
                  description:
                    type: string
                  lastUpdateTime:
                    description: >-
                      Time is a wrapper around time.Time which supports correct marshaling to YAML
                      and JSON.  Wrappers are provided for many of the factory methods that the time
                      package offers.
                    format: date-time
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
              lastOperation:
                properties:
                  description:
                    type: string
                  lastUpdateTime:
                    description: >-
                      Time is a wrapper around time.Time which supports correct marshaling to YAML
                      and JSON.  Wrappers are provided for many of the factory methods that the time
                      package offers.
                    format: date-time
                    type: string
                  progress:
                    format: int32
                    type: integer
                  state:
                    type: string
                  type:
                    type: string
                required:
                - type
                - state
                type: object
                x-kubernetes-preserve-unknown-fields: true
              machineDeployments:
                description: The node groups for the autoscaler.
                items:
                  description: One MachineDeployment, as the autoscaler may size it.
                  properties:
                    maximum:
                      format: int32
                      type: integer
                    minimum:
                      format: int32
                      type: integer
                    name:
                      type: string
                    priority:
                      format: int32
                      type: integer
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              machineDeploymentsLastUpdateTime:
                description: >-
                  Time is a wrapper around time.Time which supports correct marshaling to YAML
                  and JSON.  Wrappers are provided for many of the factory methods that the time
                  package offers.
                format: date-time
                type: string
              observedGeneration:
                format: int64
                type: integer
              providerStatus:
                description: "The provider's `WorkerStatus`: the images in use, and what its hooks have saved."
                type: object
                x-kubernetes-preserve-unknown-fields: true
              state:
                description: The machines, while the control plane moves to another seed.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
            x-kubernetes-preserve-unknown-fields: true
        required:
        - spec
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
