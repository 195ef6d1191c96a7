# An OpenStack Worker with everything that it refers to. All IDs and credentials are made up.
#
#   gardener-worker render -f manifests/examples/openstack.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: shoot--demo--openstack
---
apiVersion: v1
kind: Secret
metadata:
  name: cloudprovider
  namespace: shoot--demo--openstack
stringData:
  # Gardener's webhook copies this URL from the CloudProfile.
  authURL: https://keystone.invalid/v3
  domainName: demo
  tenantName: shoots
  username: gardener
  password: placeholder-secret
---
apiVersion: v1
kind: Secret
metadata:
  name: user-data
  namespace: shoot--demo--openstack
stringData:
  cloud_config: |
    #!/bin/bash
    echo "join the cluster here"
---
# Gardenlet's copy of the CloudProfile and the Shoot. It is named after the namespace.
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata:
  name: shoot--demo--openstack
spec:
  cloudProfile:
    apiVersion: core.gardener.cloud/v1beta1
    kind: CloudProfile
    metadata:
      name: openstack
    spec:
      type: openstack
      machineTypes:
      - {name: m1.medium, cpu: "2", gpu: "0", memory: 8Gi, architecture: amd64}
      - {name: m1.large, cpu: "4", gpu: "0", memory: 16Gi, architecture: amd64}
      providerConfig:
        apiVersion: openstack.provider.extensions.gardener.cloud/v1alpha1
        kind: CloudProfileConfig
        keystoneURL: https://keystone.invalid/v3
        serverGroupPolicies: [soft-anti-affinity, anti-affinity]
        machineImages:
        - name: gardenlinux
          versions:
          - version: 1877.7.0
            regions:
            - {name: north-1, id: 1a000000-0000-4000-8000-000000000001}
          - version: 1877.8.0
            image: Garden Linux 1877.8
  seed:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Seed
    metadata:
      name: openstack
  shoot:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Shoot
    metadata:
      name: openstack
      namespace: garden-demo
      uid: 5d3c9a70-41be-4f02-9c11-7e60a2b4d8f3
    spec:
      region: north-1
      kubernetes:
        version: 1.34.2
      networking:
        pods: 100.96.0.0/11
      provider:
        type: openstack
    status:
      technicalID: shoot--demo--openstack
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: openstack
  namespace: shoot--demo--openstack
  annotations:
    gardener.cloud/operation: reconcile
spec:
  type: openstack
  region: north-1
  secretRef:
    name: cloudprovider
    namespace: shoot--demo--openstack
  infrastructureProviderStatus:
    apiVersion: openstack.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    node:
      keyName: shoot--demo--openstack
    networks:
      id: 2b000000-0000-4000-8000-000000000001
      subnets:
      - {purpose: nodes, id: 3c000000-0000-4000-8000-000000000001, cidr: 10.250.0.0/16}
    securityGroups:
    - {purpose: nodes, id: 4d000000-0000-4000-8000-000000000001, name: shoot--demo--openstack}
  pools:
  - name: cpu
    machineType: m1.medium
    machineImage:
      name: gardenlinux
      version: 1877.7.0
    kubernetesVersion: 1.34.2
    # Gardenlet derives this name from the machine type, the image, the volume and the Kubernetes
    # version, and a new name replaces the machines. When you edit those by hand, change it too.
    nodeAgentSecretName: gardener-node-agent-cpu-7c1e5f3a9b2d4a60
    userDataSecretRef:
      name: user-data
      key: cloud_config
    minimum: 2
    maximum: 6
    maxSurge: 2
    maxUnavailable: 0
    zones: [north-1a, north-1b]
    nodeTemplate:
      capacity: {cpu: "2", gpu: "0", memory: 8Gi}
  - name: db
    machineType: m1.large
    machineImage:
      name: gardenlinux
      version: 1877.7.0
    kubernetesVersion: 1.34.2
    nodeAgentSecretName: gardener-node-agent-db-e2f481c0d6b7a935
    userDataSecretRef:
      name: user-data
      key: cloud_config
    minimum: 1
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [north-1a]
    volume:
      type: ssd
      size: 100Gi
    nodeTemplate:
      capacity: {cpu: "4", gpu: "0", memory: 16Gi}
    providerConfig:
      apiVersion: openstack.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      additionalSecurityGroups: [database]
      machineLabels:
      - {name: backup, value: nightly, triggerRollingOnUpdate: true}
      # With this, the controller needs a Keystone that it can reach:
      # serverGroup: {policy: soft-anti-affinity}
