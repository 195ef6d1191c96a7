apiVersion: v1
kind: Namespace
metadata: {name: shoot--gcp--ivy}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--gcp--ivy}
data: {serviceaccount.json: e30=}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--gcp--ivy}
data: {script: IyEvYmluL2Jhc2gKZWNobyBqb2luCg==}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--gcp--ivy}
spec:
  cloudProfile:
    apiVersion: core.gardener.cloud/v1beta1
    kind: CloudProfile
    metadata: {name: gcp}
    spec:
      type: gcp
      machineTypes:
      - {name: a2-highgpu-1g, cpu: '4', gpu: '0', memory: 16Gi}
      - {name: c3-standard-192-metal, cpu: '4', gpu: '0', memory: 16Gi}
      - {name: ct5lp-hightpu-4t, cpu: '4', gpu: '0', memory: 16Gi}
      - {name: h4d-standard-192, cpu: '4', gpu: '0', memory: 16Gi}
      - {name: n2-standard-4, cpu: '4', gpu: '0', memory: 16Gi}
      - {name: z3-highmem-88-highlssd, cpu: '4', gpu: '0', memory: 16Gi}
      providerConfig:
        apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
        kind: CloudProfileConfig
        machineImages:
        - name: gardenlinux
          versions:
          - {version: 1877.4.0, image: projects/orchard-images/global/images/gl-1877-amd64}
          - {version: 1877.4.0, architecture: arm64, image: projects/orchard-images/global/images/gl-1877-arm64}
  seed:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Seed
    metadata: {name: gcp}
  shoot:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Shoot
    metadata: {name: ivy}
    spec:
      region: europe-west4
      kubernetes: {version: 1.35.2}
      provider: {type: gcp}
    status: {technicalID: shoot--gcp--ivy}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: ivy
  namespace: shoot--gcp--ivy
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: gcp
  region: europe-west4
  secretRef: {name: cloudprovider, namespace: shoot--gcp--ivy}
  infrastructureProviderStatus:
    apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    networks:
      vpc: {name: shoot--gcp--ivy}
      subnets:
      - {purpose: internal, name: shoot--gcp--ivy-internal}
      - {purpose: nodes, name: shoot--gcp--ivy-nodes}
    serviceAccountEmail: ivy@orchard.iam.gserviceaccount.com
  pools:
  - name: gpu
    machineType: a2-highgpu-1g
    machineImage: {name: gardenlinux, version: 1877.4.0}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-gpu-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 0
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [europe-west4-a]
    volume: {type: pd-balanced, size: 50Gi}
    nodeTemplate:
      capacity: {cpu: '12', gpu: '1', memory: 85Gi}
  - name: metal
    machineType: c3-standard-192-metal
    machineImage: {name: gardenlinux, version: 1877.4.0}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-metal-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 0
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [europe-west4-a]
    volume: {type: pd-balanced, size: 50Gi}
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: tpu
    machineType: ct5lp-hightpu-4t
    machineImage: {name: gardenlinux, version: 1877.4.0}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-tpu-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 0
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [europe-west4-a]
    volume: {type: pd-balanced, size: 50Gi}
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: h4d
    machineType: h4d-standard-192
    machineImage: {name: gardenlinux, version: 1877.4.0}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-h4d-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 0
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [europe-west4-a]
    volume: {type: pd-balanced, size: 50Gi}
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: z3
    machineType: z3-highmem-88-highlssd
    machineImage: {name: gardenlinux, version: 1877.4.0}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-z3-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 0
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [europe-west4-a]
    volume: {type: pd-balanced, size: 50Gi}
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
