apiVersion: v1
kind: Namespace
metadata: {name: shoot--openstack--yew}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--openstack--yew}
stringData: {domainName: demo, tenantName: shoots, username: gardener, password: placeholder-secret}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--openstack--yew}
stringData: {script: echo join}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--openstack--yew}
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
    metadata: {name: yew, uid: 71bc9f6c-528f-4342-8dbb-fec93ec21f07}
    spec:
      region: north-1
      kubernetes: {version: 1.35.2}
      networking: {pods: 100.96.0.0/11}
      provider: {type: openstack}
    status: {technicalID: shoot--op--yew}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: yew
  namespace: shoot--openstack--yew
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: openstack
  region: north-1
  secretRef: {name: cloudprovider, namespace: shoot--openstack--yew}
  infrastructureProviderStatus:
    apiVersion: openstack.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    node: {keyName: shoot--op--yew}
    networks:
      id: 2a000000-0000-4000-8000-000000000001
      name: shoot--op--yew
      floatingPool: {id: 5a000000-0000-4000-8000-000000000001, name: public}
      router: {id: 6a000000-0000-4000-8000-000000000001}
      subnets:
      - {purpose: nodes, id: 3a000000-0000-4000-8000-000000000001}
    securityGroups:
    - {purpose: nodes, id: 4a000000-0000-4000-8000-000000000001, name: shoot--op--yew}
  pools:
  - name: main
    machineType: m1.large
    machineImage: {name: gardenlinux, version: 999.1.0}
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
