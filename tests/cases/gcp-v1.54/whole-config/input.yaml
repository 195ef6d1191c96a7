apiVersion: v1
kind: Namespace
metadata: {name: shoot--gcp--birch}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--gcp--birch}
data: {serviceaccount.json: e30=}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--gcp--birch}
data: {script: IyEvYmluL2Jhc2gKZWNobyBqb2luCg==}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--gcp--birch}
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
    metadata: {name: birch}
    spec:
      region: europe-west4
      kubernetes: {version: 1.35.2}
      provider: {type: gcp}
    status: {technicalID: shoot--gcp--birch}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: birch
  namespace: shoot--gcp--birch
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: gcp
  region: europe-west4
  secretRef: {name: cloudprovider, namespace: shoot--gcp--birch}
  infrastructureProviderStatus:
    apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    networks:
      vpc: {name: shoot--gcp--birch}
      subnets:
      - {purpose: internal, name: shoot--gcp--birch-internal}
      - {purpose: nodes, name: shoot--gcp--birch-nodes}
    serviceAccountEmail: birch@orchard.iam.gserviceaccount.com
  pools:
  - name: values
    machineType: n2-standard-4
    machineImage: {name: gardenlinux, version: 1877.4.0}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-values-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [europe-west4-a]
    volume: {type: hyperdisk-balanced, size: 100Gi}
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    providerConfig:
      apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      gpu: {acceleratorType: nvidia-l4, count: 2}
      minCpuPlatform: Intel Cascade Lake
      volume:
        encryption: {kmsKeyName: projects/orchard/locations/europe-west4/keyRings/nodes/cryptoKeys/disks, kmsKeyServiceAccount: kms@orchard.iam.gserviceaccount.com}
      bootVolume: {provisionedIops: 3000, provisionedThroughput: 140, storagePool: projects/orchard/zones/europe-west4-a/storagePools/boot}
      dataVolumes:
      - {name: logs, provisionedThroughput: 200, storagePool: projects/orchard/zones/europe-west4-a/storagePools/bulk}
      - {name: cache, provisionedIops: 2500000, sourceImage: projects/orchard-images/global/images/warm-cache}
      serviceAccount:
        email: nodes@orchard.iam.gserviceaccount.com
        scopes: ['https://www.googleapis.com/auth/logging.write', 'https://www.googleapis.com/auth/devstorage.read_only']
      nodeTemplate:
        capacity: {memory: 15360Mi, cpu: 3500m, example.com/dongle: 4}
        virtualCapacity: {example.com/seats: '12'}
    dataVolumes:
    - {name: logs, type: hyperdisk-throughput, size: 2048Gi, encrypted: true}
    - {name: cache, type: hyperdisk-extreme, size: 500Gi}
  - name: text
    machineType: n2-standard-4
    machineImage: {name: gardenlinux, version: 1877.4.0}
    kubernetesVersion: 1.34.5
    nodeAgentSecretName: gardener-node-agent-text-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [europe-west4-a]
    volume: {type: hyperdisk-balanced, size: 100Gi}
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    providerConfig:
      apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      gpu: {acceleratorType: nvidia-l4, count: 2}
      minCpuPlatform: Intel Cascade Lake
      volume:
        encryption: {kmsKeyName: projects/orchard/locations/europe-west4/keyRings/nodes/cryptoKeys/disks, kmsKeyServiceAccount: kms@orchard.iam.gserviceaccount.com}
      bootVolume: {provisionedIops: 3000, provisionedThroughput: 140, storagePool: projects/orchard/zones/europe-west4-a/storagePools/boot}
      dataVolumes:
      - {name: logs, provisionedThroughput: 200, storagePool: projects/orchard/zones/europe-west4-a/storagePools/bulk}
      - {name: cache, provisionedIops: 2500000, sourceImage: projects/orchard-images/global/images/warm-cache}
      serviceAccount:
        email: nodes@orchard.iam.gserviceaccount.com
        scopes: ['https://www.googleapis.com/auth/logging.write', 'https://www.googleapis.com/auth/devstorage.read_only']
      nodeTemplate:
        capacity: {memory: 15360Mi, cpu: 3500m, example.com/dongle: 4}
        virtualCapacity: {example.com/seats: '12'}
    dataVolumes:
    - {name: logs, type: hyperdisk-throughput, size: 2048Gi, encrypted: true}
    - {name: cache, type: hyperdisk-extreme, size: 500Gi}
  - name: unversioned
    machineType: n2-standard-4
    machineImage: {name: gardenlinux, version: 1877.4.0}
    nodeAgentSecretName: gardener-node-agent-unversioned-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [europe-west4-a]
    volume: {type: hyperdisk-balanced, size: 100Gi}
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    providerConfig:
      apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      gpu: {acceleratorType: nvidia-l4, count: 2}
      minCpuPlatform: Intel Cascade Lake
      volume:
        encryption: {kmsKeyName: projects/orchard/locations/europe-west4/keyRings/nodes/cryptoKeys/disks, kmsKeyServiceAccount: kms@orchard.iam.gserviceaccount.com}
      bootVolume: {provisionedIops: 3000, provisionedThroughput: 140, storagePool: projects/orchard/zones/europe-west4-a/storagePools/boot}
      dataVolumes:
      - {name: logs, provisionedThroughput: 200, storagePool: projects/orchard/zones/europe-west4-a/storagePools/bulk}
      - {name: cache, provisionedIops: 2500000, sourceImage: projects/orchard-images/global/images/warm-cache}
      serviceAccount:
        email: nodes@orchard.iam.gserviceaccount.com
        scopes: ['https://www.googleapis.com/auth/logging.write', 'https://www.googleapis.com/auth/devstorage.read_only']
      nodeTemplate:
        capacity: {memory: 15360Mi, cpu: 3500m, example.com/dongle: 4}
        virtualCapacity: {example.com/seats: '12'}
    dataVolumes:
    - {name: logs, type: hyperdisk-throughput, size: 2048Gi, encrypted: true}
    - {name: cache, type: hyperdisk-extreme, size: 500Gi}
