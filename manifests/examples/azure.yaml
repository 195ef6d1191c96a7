# An Azure Worker with everything that it refers to. All IDs and credentials are made up.
#
#   gardener-worker render -f manifests/examples/azure.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: shoot--demo--azure
---
apiVersion: v1
kind: Secret
metadata:
  name: cloudprovider
  namespace: shoot--demo--azure
stringData:
  subscriptionID: 00000000-0000-4000-8000-000000000001
  tenantID: 00000000-0000-4000-8000-000000000002
  clientID: 00000000-0000-4000-8000-000000000003
  clientSecret: placeholder-secret
---
apiVersion: v1
kind: Secret
metadata:
  name: user-data
  namespace: shoot--demo--azure
stringData:
  cloud_config: |
    #!/bin/bash
    echo "join the cluster here"
---
# Gardenlet's copy of the CloudProfile and the Shoot. It is named after the namespace.
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata:
  name: shoot--demo--azure
spec:
  cloudProfile:
    apiVersion: core.gardener.cloud/v1beta1
    kind: CloudProfile
    metadata:
      name: azure
    spec:
      type: azure
      machineTypes:
      - {name: Standard_D2s_v5, cpu: "2", gpu: "0", memory: 8Gi, architecture: amd64}
      - {name: Standard_E4s_v5, cpu: "4", gpu: "0", memory: 32Gi, architecture: amd64}
      providerConfig:
        apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
        kind: CloudProfileConfig
        countFaultDomains:
        - {region: westeurope, count: 3}
        machineTypes:
        - {name: Standard_E4s_v5, acceleratedNetworking: true}
        machineImages:
        - name: gardenlinux
          versions:
          - version: 1877.7.0
            communityGalleryImageID: /CommunityGalleries/demo/Images/gardenlinux/Versions/1877.7.0
            acceleratedNetworking: true
          - version: 1877.8.0
            communityGalleryImageID: /CommunityGalleries/demo/Images/gardenlinux/Versions/1877.8.0
            acceleratedNetworking: true
  seed:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Seed
    metadata:
      name: azure
  shoot:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Shoot
    metadata:
      name: azure
      namespace: garden-demo
    spec:
      region: westeurope
      kubernetes:
        version: 1.35.1
      provider:
        type: azure
        infrastructureConfig:
          zoned: true
          networks:
            vnet:
              cidr: 10.250.0.0/16
            workers: 10.250.0.0/19
    status:
      technicalID: shoot--demo--azure
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: azure
  namespace: shoot--demo--azure
  annotations:
    gardener.cloud/operation: reconcile
spec:
  type: azure
  region: westeurope
  secretRef:
    name: cloudprovider
    namespace: shoot--demo--azure
  infrastructureProviderStatus:
    apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    # Without zones, the controller signs in at Azure and creates a scale set for each pool.
    zoned: true
    resourceGroup:
      name: shoot--demo--azure
    networks:
      layout: SingleSubnet
      vnet:
        name: shoot--demo--azure
      subnets:
      - {purpose: nodes, name: shoot--demo--azure-nodes}
  pools:
  - name: cpu
    machineType: Standard_D2s_v5
    machineImage:
      name: gardenlinux
      version: 1877.7.0
    kubernetesVersion: 1.35.1
    # Gardenlet derives this name from the machine type, the image, the volume and the Kubernetes
    # version, and a new name replaces the machines. When you edit those by hand, change it too.
    nodeAgentSecretName: gardener-node-agent-cpu-3a9c5f1e7b2d4a60
    userDataSecretRef:
      name: user-data
      key: cloud_config
    minimum: 2
    maximum: 6
    maxSurge: 2
    maxUnavailable: 0
    zones: ["2", "3"]
    volume:
      type: StandardSSD_LRS
      size: 50Gi
    nodeTemplate:
      capacity: {cpu: "2", gpu: "0", memory: 8Gi}
  - name: db
    machineType: Standard_E4s_v5
    machineImage:
      name: gardenlinux
      version: 1877.7.0
    kubernetesVersion: 1.35.1
    nodeAgentSecretName: gardener-node-agent-db-d6e281c0f4b7a935
    userDataSecretRef:
      name: user-data
      key: cloud_config
    minimum: 1
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: ["1"]
    volume:
      type: Premium_LRS
      size: 50Gi
    dataVolumes:
    - {name: data, type: Premium_LRS, size: 512Gi}
    nodeTemplate:
      capacity: {cpu: "4", gpu: "0", memory: 32Gi}
    providerConfig:
      apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      volume: {caching: ReadOnly}
      diagnosticsProfile: {enabled: true}
