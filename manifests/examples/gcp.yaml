# A GCP Worker with everything that it refers to. All IDs and credentials are made up.
#
#   gardener-worker render -f manifests/examples/gcp.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: shoot--demo--gcp
---
apiVersion: v1
kind: Secret
metadata:
  name: cloudprovider
  namespace: shoot--demo--gcp
stringData:
  serviceaccount.json: |
    {
      "type": "service_account",
      "project_id": "demo-project",
      "client_email": "gardener@demo-project.iam.gserviceaccount.com",
      "private_key": "placeholder-key"
    }
---
apiVersion: v1
kind: Secret
metadata:
  name: user-data
  namespace: shoot--demo--gcp
stringData:
  cloud_config: |
    #!/bin/bash
    echo "join the cluster here"
---
# Gardenlet's copy of the CloudProfile and the Shoot. It is named after the namespace.
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata:
  name: shoot--demo--gcp
spec:
  cloudProfile:
    apiVersion: core.gardener.cloud/v1beta1
    kind: CloudProfile
    metadata:
      name: gcp
    spec:
      type: gcp
      machineTypes:
      - {name: n2-standard-2, cpu: "2", gpu: "0", memory: 8Gi, architecture: amd64}
      - {name: n1-standard-4, cpu: "4", gpu: "0", memory: 15Gi, architecture: amd64}
      - {name: c4a-standard-4, cpu: "4", gpu: "0", memory: 16Gi, architecture: arm64}
      providerConfig:
        apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
        kind: CloudProfileConfig
        machineImages:
        - name: gardenlinux
          versions:
          - version: 1877.7.0
            architecture: amd64
            image: projects/demo-images/global/images/gardenlinux-1877-7-0-amd64
          - version: 1877.7.0
            architecture: arm64
            image: projects/demo-images/global/images/gardenlinux-1877-7-0-arm64
          - version: 1877.8.0
            architecture: amd64
            image: projects/demo-images/global/images/gardenlinux-1877-8-0-amd64
          - version: 1877.8.0
            architecture: arm64
            image: projects/demo-images/global/images/gardenlinux-1877-8-0-arm64
  seed:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Seed
    metadata:
      name: gcp
  shoot:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Shoot
    metadata:
      name: gcp
      namespace: garden-demo
    spec:
      region: europe-west1
      kubernetes:
        version: 1.35.1
      networking:
        ipFamilies: [IPv4]
      provider:
        type: gcp
        infrastructureConfig:
          networks:
            workers: 10.250.0.0/16
    status:
      technicalID: shoot--demo--gcp
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: gcp
  namespace: shoot--demo--gcp
  annotations:
    gardener.cloud/operation: reconcile
spec:
  type: gcp
  region: europe-west1
  secretRef:
    name: cloudprovider
    namespace: shoot--demo--gcp
  infrastructureProviderStatus:
    apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    networks:
      vpc:
        name: shoot--demo--gcp
      subnets:
      - {purpose: nodes, name: shoot--demo--gcp-nodes}
  pools:
  - name: cpu
    machineType: n2-standard-2
    machineImage:
      name: gardenlinux
      version: 1877.7.0
    kubernetesVersion: 1.35.1
    # Gardenlet derives this name from the machine type, the image, the volume and the Kubernetes
    # version, and a new name replaces the machines. When you edit those by hand, change it too.
    nodeAgentSecretName: gardener-node-agent-cpu-5f3a9c1e7b2d4a60
    userDataSecretRef:
      name: user-data
      key: cloud_config
    minimum: 2
    maximum: 6
    maxSurge: 2
    maxUnavailable: 0
    zones: [europe-west1-b, europe-west1-c]
    volume:
      type: pd-balanced
      size: 50Gi
    nodeTemplate:
      capacity: {cpu: "2", gpu: "0", memory: 8Gi}
  - name: storage
    machineType: c4a-standard-4
    architecture: arm64
    machineImage:
      name: gardenlinux
      version: 1877.7.0
    kubernetesVersion: 1.35.1
    nodeAgentSecretName: gardener-node-agent-storage-81c0d6e2f4b7a935
    userDataSecretRef:
      name: user-data
      key: cloud_config
    minimum: 1
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [europe-west1-b]
    labels:
      example.com/role: storage
    taints:
    - {key: example.com/role, value: storage, effect: NoSchedule}
    volume:
      type: hyperdisk-balanced
      size: 50Gi
    dataVolumes:
    - {name: data, type: hyperdisk-balanced, size: 500Gi}
    nodeTemplate:
      capacity: {cpu: "4", gpu: "0", memory: 16Gi}
    providerConfig:
      apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      dataVolumes:
      - {name: data, provisionedIops: 6000, provisionedThroughput: 250}
  - name: gpu
    machineType: n1-standard-4
    machineImage:
      name: gardenlinux
      version: 1877.7.0
    kubernetesVersion: 1.35.1
    nodeAgentSecretName: gardener-node-agent-gpu-2b7e40c9d1a6f358
    userDataSecretRef:
      name: user-data
      key: cloud_config
    minimum: 0
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [europe-west1-b]
    volume:
      type: pd-balanced
      size: 100Gi
    nodeTemplate:
      capacity: {cpu: "4", gpu: "0", memory: 15Gi}
    providerConfig:
      apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      gpu: {acceleratorType: nvidia-tesla-t4, count: 1}
