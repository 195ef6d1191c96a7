apiVersion: v1
kind: Namespace
metadata: {name: shoot--gcp--rowan}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--gcp--rowan}
data: {serviceaccount.json: e30=}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--gcp--rowan}
data: {script: IyEvYmluL2Jhc2gKZWNobyBqb2luCg==}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--gcp--rowan}
spec:
  cloudProfile:
    apiVersion: core.gardener.cloud/v1beta1
    kind: CloudProfile
    metadata: {name: gcp}
    spec:
      type: gcp
      machineTypes:
      - {name: c4a-standard-4, cpu: '4', gpu: '0', memory: 16Gi}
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
    metadata: {name: rowan}
    spec:
      region: europe-west4
      kubernetes: {version: 1.35.2}
      provider: {type: gcp}
    status: {technicalID: shoot--gcp--rowan}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: rowan
  namespace: shoot--gcp--rowan
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: gcp
  region: europe-west4
  secretRef: {name: cloudprovider, namespace: shoot--gcp--rowan}
  infrastructureProviderStatus:
    apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    networks:
      vpc: {name: shoot--gcp--rowan}
      subnets:
      - {purpose: internal, name: shoot--gcp--rowan-internal}
      - {purpose: nodes, name: shoot--gcp--rowan-nodes}
    serviceAccountEmail: rowan@orchard.iam.gserviceaccount.com
  pools:
  - name: retired
    machineType: c4a-standard-4
    machineImage: {name: gardenlinux, version: 1443.3.0}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-retired-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [europe-west4-a]
    volume: {type: pd-balanced, size: 50Gi}
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    architecture: arm64
  - name: current
    machineType: c4a-standard-4
    machineImage: {name: gardenlinux, version: 1877.4.0}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-current-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [europe-west4-a]
    volume: {type: pd-balanced, size: 50Gi}
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    architecture: arm64
status:
  providerStatus:
    apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
    kind: WorkerStatus
    machineImages:
    - {name: gardenlinux, version: 1443.3.0, architecture: amd64, image: projects/orchard-images/global/images/gl-1443-amd64}
    - {name: gardenlinux, version: 1443.3.0, architecture: arm64, image: projects/orchard-images/global/images/gl-1443-arm64}
    - {name: gardenlinux, version: 934.1.0, architecture: amd64, image: projects/orchard-images/global/images/unused}
