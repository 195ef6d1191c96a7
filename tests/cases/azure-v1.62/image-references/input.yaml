apiVersion: v1
kind: Namespace
metadata: {name: shoot--azure--larch}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--azure--larch}
stringData: {subscriptionID: 00000000-0000-4000-8000-000000000001, tenantID: 00000000-0000-4000-8000-000000000002, clientID: 00000000-0000-4000-8000-000000000003,
  clientSecret: placeholder-secret}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--azure--larch}
stringData: {script: echo join}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--azure--larch}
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
          - {version: 1.0.0, urn: 'orchard:gl:greatest:1.0.0', skipMarketplaceAgreement: true}
          - {version: 2.0.0, communityGalleryImageID: /CommunityGalleries/g/Images/gl/Versions/2.0.0, acceleratedNetworking: true}
          - {version: 3.0.0+b, sharedGalleryImageID: /SharedGalleries/g/Images/gl/Versions/3.0.0, acceleratedNetworking: false}
          - {version: 4.0.0, id: /images/gl-4-amd64, skipMarketplaceAgreement: true}
          - {version: 4.0.0, id: /images/gl-4-arm64, architecture: arm64, acceleratedNetworking: true}
  seed:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Seed
    metadata: {name: azure}
  shoot:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Shoot
    metadata: {name: larch, uid: 5908815a-32a0-4588-8f22-2727cf0ab7fd}
    spec:
      region: usgovtexas
      kubernetes: {version: 1.35.2}
      networking: {pods: 100.96.0.0/11}
      provider: {type: azure}
    status: {technicalID: shoot--az--larch}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: larch
  namespace: shoot--azure--larch
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: azure
  region: usgovtexas
  secretRef: {name: cloudprovider, namespace: shoot--azure--larch}
  sshPublicKey: c3NoLXJzYSBjR3hoWTJWb2IyeGtaWEk9
  infrastructureProviderStatus:
    apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    resourceGroup: {name: shoot--az--larch}
    zoned: true
    networks:
      vnet: {name: shoot--az--larch}
      layout: SingleSubnet
      subnets:
      - {purpose: nodes, name: shoot--az--larch-nodes}
  pools:
  - name: urn
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 1.0.0}
    zones: ['1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-urn-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: community
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 2.0.0}
    zones: ['1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-community-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: shared
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 3.0.0+b}
    zones: ['1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-shared-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: id
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 4.0.0}
    zones: ['1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-id-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: arm
    machineType: Standard_D4ps_v5
    machineImage: {name: gardenlinux, version: 4.0.0}
    zones: ['1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-arm-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    architecture: arm64
