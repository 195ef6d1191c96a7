apiVersion: v1
kind: Namespace
metadata: {name: shoot--azure--hazel}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--azure--hazel}
stringData: {subscriptionID: 00000000-0000-4000-8000-000000000001, tenantID: 00000000-0000-4000-8000-000000000002, clientID: 00000000-0000-4000-8000-000000000003,
  clientSecret: placeholder-secret}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--azure--hazel}
stringData: {script: echo join}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--azure--hazel}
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
    metadata: {name: hazel, uid: f33e0ca5-2bc2-4e6c-8afb-06e1f0863bcd}
    spec:
      region: chinaeast2
      kubernetes: {version: 1.35.2}
      networking: {pods: 100.96.0.0/11}
      provider: {type: azure}
    status: {technicalID: shoot--az--hazel}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: hazel
  namespace: shoot--azure--hazel
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: azure
  region: chinaeast2
  secretRef: {name: cloudprovider, namespace: shoot--azure--hazel}
  infrastructureProviderStatus:
    apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    resourceGroup: {name: shoot--az--hazel}
    zoned: true
    networks:
      vnet: {name: shoot--az--hazel}
      layout: SingleSubnet
      subnets:
      - {purpose: nodes, name: shoot--az--hazel-nodes}
  pools:
  - name: dc
    machineType: Standard_DC4as_v5
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: ['1']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-dc-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: ec
    machineType: standard_ec4as_v5
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: ['1']
    volume: {size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-ec-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: untyped
    machineType: Standard_B4ms
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: ['1']
    volume: {size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-untyped-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
