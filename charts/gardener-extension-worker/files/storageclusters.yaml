# Generated from src/api by `make manifests`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    resources.gardener.cloud/keep-object: "true"
  name: storageclusters.gardener-worker.extensions.gardener.cloud
spec:
  group: gardener-worker.extensions.gardener.cloud
  names:
    kind: StorageCluster
    plural: storageclusters
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.driver
      name: Driver
      type: string
    - jsonPath: .spec.pool
      name: Pool
      type: string
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Storage on the disks of one worker pool.
        properties:
          spec:
            properties:
              driver:
                description: The storage software, such as `nfs`.
                type: string
              exports:
                description: What each node offers, each as a PersistentVolume.
                items:
                  properties:
                    capacity:
                      description: What claims are matched against. It is no quota.
                      x-kubernetes-int-or-string: true
                    clients:
                      description: The addresses or CIDR ranges that may mount it. Empty means the shoot's nodes.
                      items:
                        type: string
                      type: array
                    name:
                      description: Names its folder below `path`.
                      type: string
                  required:
                  - name
                  - capacity
                  type: object
                type: array
              image:
                description: Replaces the image that the controller has for the driver.
                type: string
              path:
                description: The folder on each machine that holds the data.
                type: string
              pool:
                description: The worker pool. Each of its machines becomes a storage node.
                type: string
            required:
            - driver
            - pool
            - path
            - exports
            type: object
            x-kubernetes-validations:
            - message: >-
                driver, pool and path cannot change, as the data would stay behind; create
                another StorageCluster
              rule: >-
                self.driver == oldSelf.driver && self.pool == oldSelf.pool && self.path ==
                oldSelf.path
          status:
            properties:
              message:
                description: What it waits for, or what is wrong.
                type: string
              metadata:
                additionalProperties:
                  type: string
                description: What the driver has saved. It is there once the driver has added the cluster.
                type: object
              nodes:
                items:
                  description: The storage of one machine.
                  properties:
                    machine:
                      type: string
                    machineDeployment:
                      type: string
                    metadata:
                      additionalProperties:
                        type: string
                      description: What the driver has saved. It is there once the driver has added the node.
                      type: object
                    nodeName:
                      description: The machine's Node in the shoot.
                      type: string
                    phase:
                      type: string
                    volumes:
                      items:
                        properties:
                          claim:
                            description: The namespace and name of the claim that holds it.
                            type: string
                          claimUID:
                            type: string
                          export:
                            type: string
                          name:
                            description: The PersistentVolume.
                            type: string
                          phase:
                            description: The PersistentVolume's phase.
                            type: string
                        type: object
                      type: array
                  type: object
                type: array
              observedGeneration:
                format: int64
                type: integer
              state:
                type: string
              volumesKnown:
                description: False if the last attempt to read the volumes from the shoot has failed.
                type: boolean
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
