apiVersion: v1
kind: Namespace
metadata: {name: shoot--gcp--elder}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--gcp--elder}
data: {serviceaccount.json: e30=}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--gcp--elder}
data: {script: IyEvYmluL2Jhc2gKZWNobyBqb2luCg==}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--gcp--elder}
spec:
  cloudProfile:
    apiVersion: core.gardener.cloud/v1beta1
    kind: CloudProfile
    metadata: {name: gcp}
    spec:
      type: gcp
      machineTypes:
      - {name: n2-standard-4, cpu: '4', gpu: '0', memory: 16Gi}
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
    metadata: {name: elder}
    spec:
      region: europe-west4
      kubernetes: {version: 1.35.2}
      provider: {type: gcp}
    status: {technicalID: shoot--gcp--elder}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: elder
  namespace: shoot--gcp--elder
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: gcp
  region: europe-west4
  secretRef: {name: cloudprovider, namespace: shoot--gcp--elder}
  infrastructureProviderStatus:
    apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    networks:
      vpc: {name: shoot--gcp--elder}
      subnets:
      - {purpose: internal, name: shoot--gcp--elder-internal}
      - {purpose: nodes, name: shoot--gcp--elder-nodes}
    serviceAccountEmail: elder@orchard.iam.gserviceaccount.com
  pools:
  - name: scratch
    machineType: n2-standard-4
    machineImage: {name: gardenlinux, version: 1877.4.0}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-scratch-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [europe-west4-a]
    volume: {type: pd-balanced, size: 50Gi}
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    dataVolumes:
    - {name: ssd-2, type: SCRATCH, size: 375Gi}
    - {name: ssd-1, type: SCRATCH, size: 375Gi}
    - {name: kept, type: pd-ssd, size: 80Gi}
    providerConfig:
      apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      volume: {interface: NVME}
  - name: ignored
    machineType: n2-standard-4
    machineImage: {name: gardenlinux, version: 1877.4.0}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-ignored-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [europe-west4-a]
    volume: {type: pd-balanced, size: 50Gi}
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    dataVolumes:
    - {name: fast, type: pd-extreme, size: 600Gi}
    - {name: slow, type: pd-standard, size: 40Gi}
    providerConfig:
      apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      bootVolume: {provisionedIops: 4000, provisionedThroughput: 150}
      dataVolumes:
      - {name: fast, provisionedIops: 10000, provisionedThroughput: 300}
      - {name: fast, provisionedIops: 1}
      - {name: absent, provisionedIops: 2}
