apiVersion: v1
kind: Namespace
metadata: {name: shoot--gcp--pine}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--gcp--pine}
data: {serviceaccount.json: e30=}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--gcp--pine}
data: {script: IyEvYmluL2Jhc2gKZWNobyBqb2luCg==}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--gcp--pine}
spec:
  cloudProfile:
    apiVersion: core.gardener.cloud/v1beta1
    kind: CloudProfile
    metadata: {name: gcp}
    spec:
      type: gcp
      machineTypes:
      - name: c4a-standard-4
        cpu: '4'
        gpu: '0'
        memory: 16Gi
        capabilities:
          architecture: [arm64]
      - name: n1-standard-4
        cpu: '4'
        gpu: '0'
        memory: 16Gi
        capabilities:
          architecture: [amd64]
          storageAccess: [SCSI]
      - name: n2-standard-4
        cpu: '4'
        gpu: '0'
        memory: 16Gi
        capabilities:
          architecture: [amd64]
      providerConfig:
        apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
        kind: CloudProfileConfig
        machineImages:
        - name: gardenlinux
          versions:
          - version: 1877.4.0
            capabilityFlavors:
            - image: projects/orchard-images/global/images/gl-scsi
              capabilities:
                architecture: [amd64]
                storageAccess: [SCSI]
            - image: projects/orchard-images/global/images/gl-nvme
              capabilities:
                architecture: [amd64]
                storageAccess: [NVMe]
          - {version: 1592.9.0, image: projects/orchard-images/global/images/gl-1592-amd64}
          - {version: 1592.9.0, architecture: arm64, image: projects/orchard-images/global/images/gl-1592-arm64}
      machineCapabilities:
      - name: architecture
        values: [amd64, arm64]
      - name: storageAccess
        values: [NVMe, SCSI]
  seed:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Seed
    metadata: {name: gcp}
  shoot:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Shoot
    metadata: {name: pine}
    spec:
      region: europe-west4
      kubernetes: {version: 1.35.2}
      provider: {type: gcp}
    status: {technicalID: shoot--gcp--pine}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: pine
  namespace: shoot--gcp--pine
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: gcp
  region: europe-west4
  secretRef: {name: cloudprovider, namespace: shoot--gcp--pine}
  infrastructureProviderStatus:
    apiVersion: gcp.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    networks:
      vpc: {name: shoot--gcp--pine}
      subnets:
      - {purpose: internal, name: shoot--gcp--pine-internal}
      - {purpose: nodes, name: shoot--gcp--pine-nodes}
    serviceAccountEmail: pine@orchard.iam.gserviceaccount.com
  pools:
  - name: any
    machineType: n2-standard-4
    machineImage: {name: gardenlinux, version: 1877.4.0}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-any-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [europe-west4-a]
    volume: {type: pd-balanced, size: 50Gi}
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: scsi
    machineType: n1-standard-4
    machineImage: {name: gardenlinux, version: 1877.4.0}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-scsi-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [europe-west4-a]
    volume: {type: pd-balanced, size: 50Gi}
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: arm
    machineType: c4a-standard-4
    machineImage: {name: gardenlinux, version: 1592.9.0}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-arm-7c1e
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
