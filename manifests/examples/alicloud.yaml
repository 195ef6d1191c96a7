# A Worker on Alibaba Cloud, whose provider is defined by files:
#   gardener-worker render --provider-dir providers/alicloud -f manifests/examples/alicloud.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: shoot--demo--alicloud
---
apiVersion: v1
kind: Secret
metadata:
  name: cloudprovider
  namespace: shoot--demo--alicloud
stringData:
  accessKeyID: not-a-real-id
  accessKeySecret: not-a-real-secret
---
apiVersion: v1
kind: Secret
metadata:
  name: user-data
  namespace: shoot--demo--alicloud
stringData:
  script: |
    #!/bin/bash
    echo "join the cluster"
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata:
  name: shoot--demo--alicloud
spec:
  cloudProfile:
    apiVersion: core.gardener.cloud/v1beta1
    kind: CloudProfile
    metadata:
      name: alicloud
    spec:
      type: alicloud
      machineTypes:
        - name: ecs.g7.xlarge
          cpu: "4"
          gpu: "0"
          memory: 16Gi
      providerConfig:
        apiVersion: alicloud.provider.extensions.gardener.cloud/v1alpha1
        kind: CloudProfileConfig
        machineImages:
          - name: gardenlinux
            versions:
              - version: 1877.7.0
                regions:
                  - {name: eu-central-1, id: m-plain}
  seed:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Seed
    metadata:
      name: alicloud
  shoot:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Shoot
    metadata:
      name: alicloud
      namespace: garden-demo
    spec:
      region: eu-central-1
      kubernetes:
        version: 1.34.3
      provider:
        type: alicloud
    status:
      technicalID: shoot--demo--alicloud
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: alicloud
  namespace: shoot--demo--alicloud
  annotations:
    gardener.cloud/operation: reconcile
spec:
  type: alicloud
  region: eu-central-1
  secretRef:
    name: cloudprovider
    namespace: shoot--demo--alicloud
  infrastructureProviderStatus:
    apiVersion: alicloud.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    vpc:
      id: vpc-1
      vswitches:
        - {purpose: nodes, zone: eu-central-1a, id: vsw-a}
        - {purpose: nodes, zone: eu-central-1b, id: vsw-b}
      securityGroups:
        - {purpose: nodes, id: sg-1}
    machineImages:
      - {name: gardenlinux, version: 1877.7.0, id: m-encrypted, encrypted: true}
  pools:
    - name: cpu
      machineType: ecs.g7.xlarge
      machineImage:
        name: gardenlinux
        version: 1877.7.0
      minimum: 2
      maximum: 4
      maxSurge: 2
      maxUnavailable: 0
      zones: [eu-central-1a, eu-central-1b]
      volume: {type: cloud_essd, size: 50Gi}
      nodeTemplate:
        capacity:
          cpu: "4"
          gpu: "0"
          memory: 16Gi
      userDataSecretRef:
        name: user-data
        key: script
