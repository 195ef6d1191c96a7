apiVersion: v1
kind: Namespace
metadata: {name: shoot--azure--alder}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--azure--alder}
stringData: {subscriptionID: 00000000-0000-4000-8000-000000000001, tenantID: 00000000-0000-4000-8000-000000000002, clientID: 00000000-0000-4000-8000-000000000003,
  clientSecret: placeholder-secret}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--azure--alder}
stringData: {script: echo join}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--azure--alder}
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
    metadata: {name: alder, uid: 1cae74bc-572f-4140-856d-db8031727416}
    spec:
      region: westeurope
      kubernetes: {version: 1.35.2}
      networking: {pods: 100.96.0.0/11}
      provider: {type: azure}
    status: {technicalID: shoot--az--alder}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: alder
  namespace: shoot--azure--alder
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: azure
  region: westeurope
  secretRef: {name: cloudprovider, namespace: shoot--azure--alder}
  sshPublicKey: c3NoLXJzYSBjR3hoWTJWb2IyeGtaWEk9
  infrastructureProviderStatus:
    apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    resourceGroup: {name: shoot--az--alder}
    zoned: true
    networks:
      vnet: {name: shoot--az--alder}
      layout: SingleSubnet
      subnets:
      - {purpose: nodes, name: shoot--az--alder-nodes}
  pools:
  - name: main
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: ['3', '1', '2']
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-main-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 4
    maximum: 11
    maxSurge: 25%
    maxUnavailable: 2
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    priority: 30
    annotations: {example.com/note: 'a: b'}
    taints:
    - {key: example.com/role, value: batch, effect: NoSchedule}
    clusterAutoscaler: {scaleDownUnneededTime: 5m}
    machineControllerManager: {machineDrainTimeout: 90m, maxEvictRetries: 7}
    labels: {example.com/Role: Batch, name: own}
