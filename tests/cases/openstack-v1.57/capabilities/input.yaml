apiVersion: v1
kind: Namespace
metadata: {name: shoot--openstack--maple}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--openstack--maple}
stringData: {domainName: demo, tenantName: shoots, username: gardener, password: placeholder-secret}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--openstack--maple}
stringData: {script: echo join}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--openstack--maple}
spec:
  cloudProfile:
    apiVersion: core.gardener.cloud/v1beta1
    kind: CloudProfile
    metadata: {name: openstack}
    spec:
      type: openstack
      machineTypes:
      - name: m1.large
        cpu: '4'
        gpu: '0'
        memory: 16Gi
        capabilities:
          architecture: [amd64]
      - name: m1.local
        cpu: '4'
        gpu: '0'
        memory: 16Gi
        capabilities:
          architecture: [amd64]
          boot: [bios]
      - name: a1.large
        cpu: '4'
        gpu: '0'
        memory: 16Gi
        capabilities:
          architecture: [arm64]
      providerConfig:
        apiVersion: openstack.provider.extensions.gardener.cloud/v1alpha1
        kind: CloudProfileConfig
        keystoneURL: https://keystone.invalid/identity/v3
        serverGroupPolicies: [affinity, anti-affinity, soft-anti-affinity]
        constraints:
          floatingPools:
          - {name: public}
          loadBalancerProviders:
          - {name: ovn}
        machineImages:
        - name: gardenlinux
          versions:
          - version: 1877.4.0
            capabilityFlavors:
            - capabilities:
                architecture: [amd64]
                boot: [bios]
              regions:
              - {name: north-1, id: 1a000000-0000-4000-8000-000000000001}
            - capabilities:
                architecture: [amd64]
                boot: [uefi]
              regions:
              - {name: north-1, id: 1b000000-0000-4000-8000-000000000001}
            - capabilities:
                architecture: [arm64]
              image: Garden Linux ARM
          - version: 1592.9.0
            regions:
            - {name: north-1, id: 1c000000-0000-4000-8000-000000000001}
      machineCapabilities:
      - name: architecture
        values: [amd64, arm64]
      - name: boot
        values: [uefi, bios]
  seed:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Seed
    metadata: {name: openstack}
  shoot:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Shoot
    metadata: {name: maple, uid: b2b81edd-ba9d-43a3-8ab8-4644a9c175c9}
    spec:
      region: north-1
      kubernetes: {version: 1.35.2}
      networking: {pods: 100.96.0.0/11}
      provider: {type: openstack}
    status: {technicalID: shoot--op--maple}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: maple
  namespace: shoot--openstack--maple
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: openstack
  region: north-1
  secretRef: {name: cloudprovider, namespace: shoot--openstack--maple}
  infrastructureProviderStatus:
    apiVersion: openstack.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    node: {keyName: shoot--op--maple}
    networks:
      id: 2a000000-0000-4000-8000-000000000001
      name: shoot--op--maple
      floatingPool: {id: 5a000000-0000-4000-8000-000000000001, name: public}
      router: {id: 6a000000-0000-4000-8000-000000000001}
      subnets:
      - {purpose: nodes, id: 3a000000-0000-4000-8000-000000000001}
    securityGroups:
    - {purpose: nodes, id: 4a000000-0000-4000-8000-000000000001, name: shoot--op--maple}
  pools:
  - name: uefi
    machineType: m1.large
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [north-1a]
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-uefi-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: bios
    machineType: m1.local
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [north-1a]
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-bios-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: arm
    machineType: a1.large
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [north-1a]
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-arm-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    architecture: arm64
  - name: legacy
    machineType: m1.large
    machineImage: {name: gardenlinux, version: 1592.9.0}
    zones: [north-1a]
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-legacy-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: gone
    machineType: m1.large
    machineImage: {name: gardenlinux, version: 1312.1.0}
    zones: [north-1a]
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-gone-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
status:
  providerStatus:
    apiVersion: openstack.provider.extensions.gardener.cloud/v1alpha1
    kind: WorkerStatus
    machineImages:
    - name: gardenlinux
      version: 1312.1.0
      id: 1d000000-0000-4000-8000-000000000001
      capabilities:
        architecture: [amd64]
