apiVersion: v1
kind: Namespace
metadata: {name: shoot--azure--maple}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--azure--maple}
stringData: {subscriptionID: 00000000-0000-4000-8000-000000000001, tenantID: 00000000-0000-4000-8000-000000000002, clientID: 00000000-0000-4000-8000-000000000003,
  clientSecret: placeholder-secret}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--azure--maple}
stringData: {script: echo join}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--azure--maple}
spec:
  cloudProfile:
    apiVersion: core.gardener.cloud/v1beta1
    kind: CloudProfile
    metadata: {name: azure}
    spec:
      type: azure
      machineTypes:
      - name: Standard_D4s_v5
        cpu: '4'
        gpu: '0'
        memory: 16Gi
        capabilities:
          architecture: [amd64]
      - name: Standard_B4ms
        cpu: '4'
        gpu: '0'
        memory: 16Gi
        capabilities:
          architecture: [amd64]
          azure-networking: [basic]
          hyperv: [gen1]
      - name: Standard_D4ps_v5
        cpu: '4'
        gpu: '0'
        memory: 16Gi
        capabilities:
          architecture: [arm64]
      providerConfig:
        apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
        kind: CloudProfileConfig
        countUpdateDomains:
        - {region: westeurope, count: 5}
        countFaultDomains:
        - {region: westeurope, count: 3}
        machineImages:
        - name: gardenlinux
          versions:
          - version: 1877.4.0
            capabilityFlavors:
            - capabilities:
                architecture: [amd64]
                hyperv: [gen1]
              id: /images/gen1
            - capabilities:
                architecture: [amd64]
                hyperv: [gen2]
              urn: o:gl:gen2:1
              skipMarketplaceAgreement: true
            - capabilities:
                architecture: [arm64]
                azure-networking: [basic]
              id: /images/arm
          - {version: 1592.9.0, id: /images/legacy, acceleratedNetworking: true}
          - {version: 1443.3.0, id: /images/older}
      machineCapabilities:
      - name: architecture
        values: [amd64, arm64]
      - name: azure-networking
        values: [accelerated, basic]
      - name: hyperv
        values: [gen2, gen1]
  seed:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Seed
    metadata: {name: azure}
  shoot:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Shoot
    metadata: {name: maple, uid: c62218a2-8560-4777-87c8-d0d032b6703c}
    spec:
      region: westeurope
      kubernetes: {version: 1.35.2}
      networking: {pods: 100.96.0.0/11}
      provider: {type: azure}
    status: {technicalID: shoot--az--maple}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: maple
  namespace: shoot--azure--maple
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: azure
  region: westeurope
  secretRef: {name: cloudprovider, namespace: shoot--azure--maple}
  sshPublicKey: c3NoLXJzYSBjR3hoWTJWb2IyeGtaWEk9
  infrastructureProviderStatus:
    apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    resourceGroup: {name: shoot--az--maple}
    zoned: true
    networks:
      vnet: {name: shoot--az--maple}
      layout: SingleSubnet
      subnets:
      - {purpose: nodes, name: shoot--az--maple-nodes}
  pools:
  - name: gen2
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: ['1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-gen2-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: gen1
    machineType: Standard_B4ms
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: ['1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-gen1-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: arm
    machineType: Standard_D4ps_v5
    machineImage: {name: gardenlinux, version: 1877.4.0}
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
  - name: legacy
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 1592.9.0}
    zones: ['1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-legacy-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: older
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 1443.3.0}
    zones: ['1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-older-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: gone
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 1312.1.0}
    zones: ['1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-gone-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
status:
  providerStatus:
    apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
    kind: WorkerStatus
    machineImages:
    - name: gardenlinux
      version: 1312.1.0
      id: /images/gone
      capabilities:
        architecture: [amd64]
        azure-networking: [basic]
