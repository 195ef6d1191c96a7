apiVersion: v1
kind: Namespace
metadata: {name: shoot--azure--birch}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--azure--birch}
stringData: {subscriptionID: 00000000-0000-4000-8000-000000000001, tenantID: 00000000-0000-4000-8000-000000000002, clientID: 00000000-0000-4000-8000-000000000003,
  clientSecret: placeholder-secret}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--azure--birch}
stringData: {script: echo join}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--azure--birch}
spec:
  cloudProfile:
    apiVersion: core.gardener.cloud/v1beta1
    kind: CloudProfile
    metadata: {name: azure}
    spec:
      type: azure
      machineTypes:
      - {name: Standard_D4s_v5, cpu: '4', gpu: '0', memory: 16Gi}
      - {name: Standard_B4ms, cpu: '4', gpu: '0', memory: 16Gi}
      - {name: Standard_DC4as_v5, cpu: '4', gpu: '0', memory: 16Gi}
      - {name: standard_ec4as_v5, cpu: '4', gpu: '0', memory: 16Gi}
      - {name: Standard_D4ps_v5, cpu: '4', gpu: '0', memory: 16Gi, architecture: arm64}
      providerConfig:
        apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
        kind: CloudProfileConfig
        countUpdateDomains:
        - {region: westeurope, count: 5}
        countFaultDomains:
        - {region: westeurope, count: 3}
        machineTypes:
        - {name: Standard_D4s_v5, acceleratedNetworking: true}
        machineImages:
        - name: gardenlinux
          versions:
          - {version: 1877.4.0, urn: 'orchard:gardenlinux:greatest:1877.4.0', acceleratedNetworking: true}
  seed:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Seed
    metadata: {name: azure}
  shoot:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Shoot
    metadata: {name: birch, uid: 4dd1d253-95af-4711-8b6e-0978e55aad8f}
    spec:
      region: westeurope
      kubernetes: {version: 1.35.2}
      networking: {pods: 100.96.0.0/11}
      provider:
        type: azure
        workers:
        - name: v1
          cri: {name: containerd}
          machine: {type: x}
          minimum: 1
          maximum: 1
      systemComponents:
        nodeLocalDNS: {enabled: true}
    status:
      technicalID: shoot--az--birch
      credentials:
        rotation:
          certificateAuthorities: {phase: Prepared, lastInitiationTime: '2026-03-04T05:06:07Z'}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: birch
  namespace: shoot--azure--birch
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: azure
  region: westeurope
  secretRef: {name: cloudprovider, namespace: shoot--azure--birch}
  sshPublicKey: c3NoLXJzYSBjR3hoWTJWb2IyeGtaWEk9
  infrastructureProviderStatus:
    apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    resourceGroup: {name: shoot--az--birch}
    zoned: true
    networks:
      vnet: {name: shoot--az--birch, resourceGroup: networks}
      layout: SingleSubnet
      subnets:
      - {purpose: nodes, name: shoot--az--birch-nodes}
    identity: {id: /subscriptions/s/userAssignedIdentities/nodes, clientID: c, acrAccess: true}
  pools:
  - name: values
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: ['1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-values-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    dataVolumes:
    - {name: zeta, type: Premium_LRS, size: 64Gi}
    - {name: alpha, size: 128Gi, type: StandardSSD_LRS, encrypted: true}
    - {name: mid, size: 32G}
    providerConfig:
      apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      volume: {caching: ReadOnly}
      dataVolumes:
      - name: zeta
        imageRef: {urn: 'a:b:c:1', id: /images/ignored}
      - name: alpha
        imageRef: {communityGalleryImageID: /CommunityGalleries/g/Images/i/Versions/1}
      - name: mid
        imageRef: {id: /images/own}
      diagnosticsProfile: {enabled: true, storageURI: 'https://diagnostics.example/a?b=c&d'}
      capacityReservation: {capacityReservationGroupID: /subscriptions/s/capacityReservationGroups/g}
      nodeTemplate:
        capacity: {example.com/fpga: 1500m, memory: 15Gi}
  - name: text
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: ['1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.33.5
    nodeAgentSecretName: gardener-node-agent-text-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    dataVolumes:
    - {name: zeta, type: Premium_LRS, size: 64Gi}
    - {name: alpha, size: 128Gi, type: StandardSSD_LRS, encrypted: true}
    - {name: mid, size: 32G}
    providerConfig:
      apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      volume: {caching: ReadOnly}
      dataVolumes:
      - name: zeta
        imageRef: {urn: 'a:b:c:1', id: /images/ignored}
      - name: alpha
        imageRef: {communityGalleryImageID: /CommunityGalleries/g/Images/i/Versions/1}
      - name: mid
        imageRef: {id: /images/own}
      diagnosticsProfile: {enabled: true, storageURI: 'https://diagnostics.example/a?b=c&d'}
      capacityReservation: {capacityReservationGroupID: /subscriptions/s/capacityReservationGroups/g}
      nodeTemplate:
        capacity: {example.com/fpga: 1500m, memory: 15Gi}
  - name: v1
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: ['1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.33.5
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    dataVolumes:
    - {name: zeta, type: Premium_LRS, size: 64Gi}
    - {name: alpha, size: 128Gi, type: StandardSSD_LRS, encrypted: true}
    - {name: mid, size: 32G}
    providerConfig:
      apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      volume: {caching: ReadOnly}
      dataVolumes:
      - name: zeta
        imageRef: {urn: 'a:b:c:1', id: /images/ignored}
      - name: alpha
        imageRef: {communityGalleryImageID: /CommunityGalleries/g/Images/i/Versions/1}
      - name: mid
        imageRef: {id: /images/own}
      diagnosticsProfile: {enabled: true, storageURI: 'https://diagnostics.example/a?b=c&d'}
      capacityReservation: {capacityReservationGroupID: /subscriptions/s/capacityReservationGroups/g}
      nodeTemplate:
        capacity: {example.com/fpga: 1500m, memory: 15Gi}
  - name: unpinned
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: ['1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    nodeAgentSecretName: gardener-node-agent-unpinned-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    providerConfig:
      apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      volume: {caching: ReadOnly}
      dataVolumes:
      - name: zeta
        imageRef: {urn: 'a:b:c:1', id: /images/ignored}
      - name: alpha
        imageRef: {communityGalleryImageID: /CommunityGalleries/g/Images/i/Versions/1}
      - name: mid
        imageRef: {id: /images/own}
      diagnosticsProfile: {enabled: true, storageURI: 'https://diagnostics.example/a?b=c&d'}
      capacityReservation: {capacityReservationGroupID: /subscriptions/s/capacityReservationGroups/g}
      nodeTemplate:
        capacity: {example.com/fpga: 1500m, memory: 15Gi}
