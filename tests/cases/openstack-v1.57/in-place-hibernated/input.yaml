apiVersion: v1
kind: Namespace
metadata: {name: shoot--openstack--rowan}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--openstack--rowan}
stringData: {domainName: demo, tenantName: shoots, username: gardener, password: placeholder-secret}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--openstack--rowan}
stringData: {script: echo join}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--openstack--rowan}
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
    metadata: {name: rowan, uid: 0f653a47-780a-482f-81c5-e8c3bb0f0ef2}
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
      hibernation: {enabled: true}
    status:
      technicalID: shoot--op--rowan
      credentials:
        rotation:
          certificateAuthorities: {phase: Prepared, lastInitiationTime: '2026-03-04T05:06:07Z'}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: rowan
  namespace: shoot--openstack--rowan
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: openstack
  region: north-1
  secretRef: {name: cloudprovider, namespace: shoot--openstack--rowan}
  infrastructureProviderStatus:
    apiVersion: openstack.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    node: {keyName: shoot--op--rowan}
    networks:
      id: 2a000000-0000-4000-8000-000000000001
      name: shoot--op--rowan
      floatingPool: {id: 5a000000-0000-4000-8000-000000000001, name: public}
      router: {id: 6a000000-0000-4000-8000-000000000001}
      subnets:
      - {purpose: nodes, id: 3a000000-0000-4000-8000-000000000001}
    securityGroups:
    - {purpose: nodes, id: 4a000000-0000-4000-8000-000000000001, name: shoot--op--rowan}
  pools:
  - name: auto
    machineType: m1.large
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [north-1a]
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-auto-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 0
    maxUnavailable: 1
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    updateStrategy: AutoInPlaceUpdate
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
    kubeletConfig:
      kubeReserved: {cpu: 80m, memory: 1Gi}
      cpuManagerPolicy: static
  - name: manual
    machineType: m1.large
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [north-1a]
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-manual-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    updateStrategy: ManualInPlaceUpdate
