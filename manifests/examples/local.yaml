# A Worker of the local provider with everything that it refers to. In a seed, gardenlet writes these.
apiVersion: v1
kind: Namespace
metadata:
  name: shoot--demo--local
---
apiVersion: v1
kind: Secret
metadata:
  name: cloudprovider
  namespace: shoot--demo--local
---
apiVersion: v1
kind: Secret
metadata:
  name: user-data
  namespace: shoot--demo--local
stringData:
  script: |
    #!/bin/bash
    echo "join the cluster"
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata:
  name: shoot--demo--local
spec:
  cloudProfile:
    apiVersion: core.gardener.cloud/v1beta1
    kind: CloudProfile
    metadata:
      name: local
    spec:
      type: local
      machineTypes:
        - name: local
          cpu: "1"
          gpu: "0"
          memory: 1Gi
        - name: large
          cpu: "4"
          gpu: "0"
          memory: 8Gi
      providerConfig:
        apiVersion: local.provider.extensions.gardener.cloud/v1alpha1
        kind: CloudProfileConfig
        machineImages:
          - name: local
            versions:
              - version: 1.0.0
                image: registry.example.com/node:1.0.0
              - version: 2.0.0
                image: registry.example.com/node:2.0.0
  seed:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Seed
    metadata:
      name: local
  shoot:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Shoot
    metadata:
      name: local
      namespace: garden-demo
    spec:
      region: local
      kubernetes:
        version: 1.34.3
      networking:
        ipFamilies: [IPv4]
        nodes: 10.250.0.0/16
      provider:
        type: local
        workers:
          - name: cpu
    status:
      technicalID: shoot--demo--local
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: local
  namespace: shoot--demo--local
  annotations:
    gardener.cloud/operation: reconcile
spec:
  type: local
  region: local
  secretRef:
    name: cloudprovider
    namespace: shoot--demo--local
  pools:
    # Without a nodeAgentSecretName the pool has hash V1, so editing its image here rolls it.
    - name: cpu
      machineType: local
      machineImage:
        name: local
        version: 1.0.0
      minimum: 4
      maximum: 8
      maxSurge: 1
      maxUnavailable: 0
      zones: [a, b]
      nodeTemplate:
        capacity:
          cpu: "1"
          gpu: "0"
          memory: 1Gi
      userDataSecretRef:
        name: user-data
        key: script
