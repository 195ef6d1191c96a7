apiVersion: v1
kind: Namespace
metadata: {name: shoot--azure--spruce}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--azure--spruce}
stringData: {subscriptionID: 00000000-0000-4000-8000-000000000001, tenantID: 00000000-0000-4000-8000-000000000002, clientID: 00000000-0000-4000-8000-000000000003,
  clientSecret: placeholder-secret}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--azure--spruce}
stringData: {script: echo join}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--azure--spruce}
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
    metadata: {name: spruce, uid: fdef38f5-a012-40c1-8bdb-bb60688713e8}
    spec:
      region: westeurope
      kubernetes: {version: 1.35.2}
      networking: {pods: 100.96.0.0/11}
      provider: {type: azure}
      hibernation: {enabled: true}
    status: {technicalID: shoot--az--spruce}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: spruce
  namespace: shoot--azure--spruce
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: azure
  region: westeurope
  secretRef: {name: cloudprovider, namespace: shoot--azure--spruce}
  sshPublicKey: c3NoLXJzYSBjR3hoWTJWb2IyeGtaWEk9
  infrastructureProviderStatus:
    apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    resourceGroup: {name: shoot--az--spruce}
    zoned: true
    networks:
      vnet: {name: shoot--az--spruce}
      layout: SingleSubnet
      subnets:
      - {purpose: nodes, name: shoot--az--spruce-nodes}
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
    providerConfig:
      apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      nodeTemplate:
        capacity: {example.com/fpga: '2', memory: 15Gi}
        virtualCapacity: {example.com/slots: '8'}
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
    providerConfig:
      apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      nodeTemplate:
        capacity: {example.com/fpga: '2', memory: 15Gi}
        virtualCapacity: {example.com/slots: '8'}
      diagnosticsProfile: {enabled: false}
  - name: alone
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: ['1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.33.5
    nodeAgentSecretName: gardener-node-agent-alone-7c1e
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
      nodeTemplate:
        virtualCapacity: {example.com/slots: '8'}
  - name: empty
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: ['1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-empty-7c1e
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
      volume: {}
      capacityReservation: {}
      diagnosticsProfile: {}
