apiVersion: v1
kind: Namespace
metadata: {name: shoot--openstack--birch}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--openstack--birch}
stringData: {domainName: demo, tenantName: shoots, username: gardener, password: placeholder-secret}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--openstack--birch}
stringData: {script: echo join}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--openstack--birch}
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
    metadata: {name: birch, uid: 137f90bd-320c-4ebc-8385-5a2643186c3f}
    spec:
      region: north-1
      kubernetes: {version: 1.35.2}
      networking: {pods: 100.96.0.0/11}
      provider:
        type: openstack
        workers:
        - name: v1
          cri: {name: containerd}
          machine: {type: x}
          minimum: 1
          maximum: 1
      systemComponents:
        nodeLocalDNS: {enabled: true}
    status:
      technicalID: shoot--op--birch
      credentials:
        rotation:
          certificateAuthorities: {phase: Prepared, lastInitiationTime: '2026-03-04T05:06:07Z'}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: birch
  namespace: shoot--openstack--birch
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: openstack
  region: north-1
  secretRef: {name: cloudprovider, namespace: shoot--openstack--birch}
  infrastructureProviderStatus:
    apiVersion: openstack.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    node: {keyName: shoot--op--birch}
    networks:
      id: 2a000000-0000-4000-8000-000000000001
      name: shoot--op--birch
      floatingPool: {id: 5a000000-0000-4000-8000-000000000001, name: public}
      router: {id: 6a000000-0000-4000-8000-000000000001}
      subnets:
      - {purpose: nodes, id: 3a000000-0000-4000-8000-000000000001}
    securityGroups:
    - {purpose: nodes, id: 4a000000-0000-4000-8000-000000000001, name: shoot--op--birch}
  pools:
  - name: v2
    machineType: m1.large
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [north-1a]
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-v2-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    providerConfig:
      apiVersion: openstack.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      additionalSecurityGroups: [web, database]
      machineLabels:
      - {name: a, value: '1', triggerRollingOnUpdate: true}
      - {name: a-b, value: 'yes', triggerRollingOnUpdate: true}
      - {name: team/owner, value: 'x: y'}
      - {name: example.com/role, value: own, triggerRollingOnUpdate: false}
      nodeTemplate:
        capacity: {example.com/fpga: '2', memory: 15Gi}
        virtualCapacity: {example.com/slots: '8'}
    labels: {example.com/role: batch, kubernetes.io/role-node: '2'}
  - name: v1
    machineType: m1.large
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [north-1a]
    kubernetesVersion: 1.33.5
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    providerConfig:
      apiVersion: openstack.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      additionalSecurityGroups: [web, database]
      machineLabels:
      - {name: a, value: '1', triggerRollingOnUpdate: true}
      - {name: a-b, value: 'yes', triggerRollingOnUpdate: true}
      - {name: team/owner, value: 'x: y'}
      - {name: example.com/role, value: own, triggerRollingOnUpdate: false}
      nodeTemplate:
        capacity: {example.com/fpga: '2', memory: 15Gi}
        virtualCapacity: {example.com/slots: '8'}
    volume: {size: 20Gi, type: ssd}
