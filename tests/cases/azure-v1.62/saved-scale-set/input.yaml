apiVersion: v1
kind: Namespace
metadata: {name: shoot--azure--fir}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--azure--fir}
stringData: {subscriptionID: 00000000-0000-4000-8000-000000000001, tenantID: 00000000-0000-4000-8000-000000000002, clientID: 00000000-0000-4000-8000-000000000003,
  clientSecret: placeholder-secret}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--azure--fir}
stringData: {script: echo join}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--azure--fir}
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
    metadata: {name: fir, uid: 4ef2ae32-a26f-4656-824f-6a4bfdb275ce}
    spec:
      region: westeurope
      kubernetes: {version: 1.35.2}
      networking: {pods: 100.96.0.0/11}
      provider: {type: azure}
    status: {technicalID: shoot--az--fir}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: fir
  namespace: shoot--azure--fir
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: azure
  region: westeurope
  secretRef: {name: cloudprovider, namespace: shoot--azure--fir}
  sshPublicKey: c3NoLXJzYSBjR3hoWTJWb2IyeGtaWEk9
  infrastructureProviderStatus:
    apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    resourceGroup: {name: shoot--az--fir}
    networks:
      vnet: {name: shoot--az--fir}
      layout: SingleSubnet
      subnets:
      - {purpose: nodes, name: shoot--az--fir-nodes}
  pools:
  - name: main
    machineType: Standard_D4s_v5
    machineImage: {name: gardenlinux, version: 1877.4.0}
    volume: {type: StandardSSD_LRS, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-main-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
status:
  providerStatus:
    apiVersion: azure.provider.extensions.gardener.cloud/v1alpha1
    kind: WorkerStatus
    vmoDependencies:
    - {poolName: main, name: vmo-main-Xy3kP0aQ, id: /subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/shoot--az--fir/providers/Microsoft.Compute/virtualMachineScaleSets/vmo-main-Xy3kP0aQ}
