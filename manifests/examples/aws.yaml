# An AWS Worker with everything that it refers to. All IDs and credentials are made up.
#
#   gardener-worker render -f manifests/examples/aws.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: shoot--demo--aws
---
apiVersion: v1
kind: Secret
metadata:
  name: cloudprovider
  namespace: shoot--demo--aws
stringData:
  accessKeyID: placeholder-id
  secretAccessKey: placeholder-key
---
apiVersion: v1
kind: Secret
metadata:
  name: user-data
  namespace: shoot--demo--aws
stringData:
  cloud_config: |
    #!/bin/bash
    echo "join the cluster here"
---
# Gardenlet's copy of the CloudProfile and the Shoot. It is named after the namespace.
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata:
  name: shoot--demo--aws
spec:
  cloudProfile:
    apiVersion: core.gardener.cloud/v1beta1
    kind: CloudProfile
    metadata:
      name: aws
    spec:
      type: aws
      machineTypes:
      - {name: m6i.large, cpu: "2", gpu: "0", memory: 8Gi, architecture: amd64}
      - {name: m6i.xlarge, cpu: "4", gpu: "0", memory: 16Gi, architecture: amd64}
      - {name: m7g.xlarge, cpu: "4", gpu: "0", memory: 16Gi, architecture: arm64}
      providerConfig:
        apiVersion: aws.provider.extensions.gardener.cloud/v1alpha1
        kind: CloudProfileConfig
        machineImages:
        - name: gardenlinux
          versions:
          - version: 1877.7.0
            regions:
            - {name: eu-west-1, ami: ami-0a000000000000001, architecture: amd64}
            - {name: eu-west-1, ami: ami-0b000000000000001, architecture: arm64}
          - version: 1877.8.0
            regions:
            - {name: eu-west-1, ami: ami-0a000000000000002, architecture: amd64}
            - {name: eu-west-1, ami: ami-0b000000000000002, architecture: arm64}
  seed:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Seed
    metadata:
      name: aws
  shoot:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Shoot
    metadata:
      name: aws
      namespace: garden-demo
    spec:
      region: eu-west-1
      kubernetes:
        version: 1.34.2
      networking:
        ipFamilies: [IPv4]
      provider:
        type: aws
    status:
      technicalID: shoot--demo--aws
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: aws
  namespace: shoot--demo--aws
  annotations:
    gardener.cloud/operation: reconcile
spec:
  type: aws
  region: eu-west-1
  secretRef:
    name: cloudprovider
    namespace: shoot--demo--aws
  infrastructureProviderStatus:
    apiVersion: aws.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    ec2:
      keyName: shoot--demo--aws-ssh-publickey
    iam:
      instanceProfiles:
      - {purpose: nodes, name: shoot--demo--aws-nodes}
    vpc:
      id: vpc-00000000000000001
      subnets:
      - {purpose: nodes, zone: eu-west-1a, id: subnet-0000000000000000a}
      - {purpose: nodes, zone: eu-west-1b, id: subnet-0000000000000000b}
      securityGroups:
      - {purpose: nodes, id: sg-00000000000000001}
  pools:
  - name: cpu
    machineType: m6i.large
    machineImage:
      name: gardenlinux
      version: 1877.7.0
    kubernetesVersion: 1.34.2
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
    zones: [eu-west-1a, eu-west-1b]
    volume:
      type: gp3
      size: 50Gi
    nodeTemplate:
      capacity: {cpu: "2", gpu: "0", memory: 8Gi}
  - name: storage
    machineType: m7g.xlarge
    architecture: arm64
    machineImage:
      name: gardenlinux
      version: 1877.7.0
    kubernetesVersion: 1.34.2
    nodeAgentSecretName: gardener-node-agent-storage-81c0d6e2f4b7a935
    userDataSecretRef:
      name: user-data
      key: cloud_config
    minimum: 1
    maximum: 2
    maxSurge: 1
    maxUnavailable: 0
    zones: [eu-west-1a]
    labels:
      example.com/role: storage
    taints:
    - {key: example.com/role, value: storage, effect: NoSchedule}
    volume:
      type: gp3
      size: 50Gi
    dataVolumes:
    - {name: data, type: gp3, size: 500Gi}
    nodeTemplate:
      capacity: {cpu: "4", gpu: "0", memory: 16Gi}
    providerConfig:
      apiVersion: aws.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      dataVolumes:
      - {name: data, iops: 6000, throughput: 250}
