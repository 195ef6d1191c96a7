apiVersion: v1
kind: Namespace
metadata: {name: shoot--openstack--hazel}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--openstack--hazel}
stringData: {domainName: demo, tenantName: shoots, username: gardener, password: placeholder-secret}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--openstack--hazel}
stringData: {script: echo join}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--openstack--hazel}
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
    metadata: {name: hazel, uid: 03c65725-8dbb-42ef-8483-8da47d1d7859}
    spec:
      region: north-1
      kubernetes: {version: 1.35.2}
      networking:
        pods: 100.96.0.0/11
        ipFamilies: [IPv4, IPv6]
      provider: {type: openstack}
    status:
      technicalID: shoot--op--hazel
      networking:
        pods: [100.96.0.0/11, '2001:db8:1::/56']
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: hazel
  namespace: shoot--openstack--hazel
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: openstack
  region: north-1
  secretRef: {name: cloudprovider, namespace: shoot--openstack--hazel}
  infrastructureProviderStatus:
    apiVersion: openstack.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    node: {keyName: shoot--op--hazel}
    networks:
      id: 2a000000-0000-4000-8000-000000000001
      name: shoot--op--hazel
      floatingPool: {id: 5a000000-0000-4000-8000-000000000001, name: public}
      router: {id: 6a000000-0000-4000-8000-000000000001}
      subnets:
      - {purpose: nodes-ipv6, id: 3b000000-0000-4000-8000-000000000001}
      - {purpose: pods, id: 3c000000-0000-4000-8000-000000000001}
      - {purpose: nodes, id: 3a000000-0000-4000-8000-000000000001}
      - {purpose: nodes, id: 3d000000-0000-4000-8000-000000000001}
    securityGroups:
    - {purpose: nodes, id: 4a000000-0000-4000-8000-000000000001, name: shoot--op--hazel}
  pools:
  - name: main
    machineType: m1.large
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [north-1a]
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-main-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
