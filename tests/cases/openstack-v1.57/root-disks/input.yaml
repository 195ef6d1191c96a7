apiVersion: v1
kind: Namespace
metadata: {name: shoot--openstack--cedar}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--openstack--cedar}
stringData: {domainName: demo, tenantName: shoots, username: gardener, password: placeholder-secret}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--openstack--cedar}
stringData: {script: echo join}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--openstack--cedar}
spec:
  cloudProfile:
    apiVersion: core.gardener.cloud/v1beta1
    kind: CloudProfile
    metadata: {name: openstack}
    spec:
      type: openstack
      machineTypes:
      - {name: m1.large, cpu: '4', gpu: '0', memory: 16Gi}
      - name: m1.ceph
        cpu: '4'
        gpu: '0'
        memory: 16Gi
        storage: {class: standard, type: ceph, size: 80Gi}
      - name: m1.local
        cpu: '4'
        gpu: '0'
        memory: 16Gi
        storage: {class: standard, type: default, size: 64Gi}
      - {name: a1.large, cpu: '4', gpu: '0', memory: 16Gi, architecture: arm64}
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
            regions:
            - {name: south-1, id: 1b000000-0000-4000-8000-000000000001}
            - {name: north-1, id: 1a000000-0000-4000-8000-000000000001}
  seed:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Seed
    metadata: {name: openstack}
  shoot:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Shoot
    metadata: {name: cedar, uid: fbfecb46-0096-4814-8072-ceea73c0392b}
    spec:
      region: north-1
      kubernetes: {version: 1.35.2}
      networking: {pods: 100.96.0.0/11}
      provider: {type: openstack}
    status: {technicalID: shoot--op--cedar}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: cedar
  namespace: shoot--openstack--cedar
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: openstack
  region: north-1
  secretRef: {name: cloudprovider, namespace: shoot--openstack--cedar}
  infrastructureProviderStatus:
    apiVersion: openstack.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    node: {keyName: shoot--op--cedar}
    networks:
      id: 2a000000-0000-4000-8000-000000000001
      name: shoot--op--cedar
      floatingPool: {id: 5a000000-0000-4000-8000-000000000001, name: public}
      router: {id: 6a000000-0000-4000-8000-000000000001}
      subnets:
      - {purpose: nodes, id: 3a000000-0000-4000-8000-000000000001}
    securityGroups:
    - {purpose: nodes, id: 4a000000-0000-4000-8000-000000000001, name: shoot--op--cedar}
  pools:
  - name: own
    machineType: m1.ceph
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [north-1a]
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-own-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    volume: {size: 100Gi, type: ssd}
  - name: sized
    machineType: m1.ceph
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [north-1a]
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-sized-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    volume: {size: 30Gi}
  - name: flavor
    machineType: m1.ceph
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [north-1a]
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-flavor-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: default
    machineType: m1.local
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [north-1a]
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-default-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: untyped
    machineType: m1.large
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [north-1a]
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-untyped-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    volume: {size: 40G}
  - name: data
    machineType: m1.large
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [north-1a]
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-data-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    dataVolumes:
    - {name: unused, size: 10Gi}
