apiVersion: v1
kind: Namespace
metadata: {name: shoot--azure--cedar}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--azure--cedar}
stringData: {subscriptionID: 00000000-0000-4000-8000-000000000001, tenantID: 00000000-0000-4000-8000-000000000002, clientID: 00000000-0000-4000-8000-000000000003,
  clientSecret: placeholder-secret}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--azure--cedar}
stringData: {script: echo join}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--azure--cedar}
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
    metadata: {name: cedar, uid: c7cba8f9-f715-4d48-80f9-9f7af7b9c61c}
    spec:
      region: westeurope
      kubernetes: {version: 1.35.2}
      networking: {pods: 100.96.0.0/11}
      provider: {type: azure}
    status: {technicalID: shoot--az--cedar}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: cedar
  namespace: shoot--azure--cedar
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: azure
  region: westeurope
  secretRef: {name: cloudprovider, namespace: shoot--azure--cedar}
  sshPublicKey: c3NoLXJzYSBjR3hoWTJWb2IyeGtaWEk9
  infrastructureProviderStatus:
    apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    resourceGroup: {name: shoot--az--cedar}
    zoned: true
    networks:
      vnet: {name: shoot--az--cedar}
      layout: MultipleSubnet
      subnets:
      - {purpose: nodes, name: nodes-z2, zone: '2'}
      - {purpose: nodes, name: nodes, zone: '1', migrated: true}
      - {purpose: nodes, name: nodes-z3, zone: '3'}
  pools:
  - name: main
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: ['1', '2', '3']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-main-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 3
    maximum: 6
    maxSurge: 3
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: v1
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: ['2', '1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.35.2
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 2
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
