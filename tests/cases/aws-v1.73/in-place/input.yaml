apiVersion: v1
kind: Namespace
metadata: {name: shoot--aws--rowan}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--aws--rowan}
stringData: {accessKeyID: placeholder, secretAccessKey: placeholder-secret}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--aws--rowan}
stringData: {script: echo join}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--aws--rowan}
spec:
  cloudProfile:
    apiVersion: core.gardener.cloud/v1beta1
    kind: CloudProfile
    metadata: {name: aws}
    spec:
      type: aws
      machineTypes:
      - {name: m6i.xlarge, cpu: '4', gpu: '0', memory: 16Gi}
      - {name: m7g.xlarge, cpu: '4', gpu: '0', memory: 16Gi, architecture: arm64}
      providerConfig:
        apiVersion: aws.provider.extensions.gardener.cloud/v1alpha1
        kind: CloudProfileConfig
        machineImages:
        - name: gardenlinux
          versions:
          - version: 1877.4.0
            regions:
            - {name: eu-west-1, ami: ami-0a}
            - {name: eu-west-1, ami: ami-0b, architecture: arm64}
  seed:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Seed
    metadata: {name: aws}
  shoot:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Shoot
    metadata: {name: rowan, uid: 74d950ad-9778-425d-8a60-e6da080bfe1f}
    spec:
      region: eu-west-1
      kubernetes: {version: 1.35.2}
      networking: {pods: 100.96.0.0/11}
      provider:
        type: aws
        workers:
        - name: v1
          cri: {name: containerd}
          machine: {type: x}
          minimum: 1
          maximum: 1
      systemComponents:
        nodeLocalDNS: {enabled: true}
    status:
      technicalID: shoot--aw--rowan
      credentials:
        rotation:
          certificateAuthorities: {phase: Prepared, lastInitiationTime: '2026-03-04T05:06:07Z'}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: rowan
  namespace: shoot--aws--rowan
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: aws
  region: eu-west-1
  secretRef: {name: cloudprovider, namespace: shoot--aws--rowan}
  infrastructureProviderStatus:
    apiVersion: aws.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    ec2: {keyName: shoot--aw--rowan}
    iam:
      instanceProfiles:
      - {purpose: nodes, name: shoot--aw--rowan-nodes}
      roles: []
    vpc:
      id: vpc-01
      subnets:
      - {purpose: nodes, id: subnet-0a, zone: eu-west-1a}
      - {purpose: nodes, id: subnet-0b, zone: eu-west-1b}
      - {purpose: nodes, id: subnet-0c, zone: eu-west-1c}
      securityGroups:
      - {purpose: nodes, id: sg-01}
  pools:
  - name: auto
    machineType: m6i.xlarge
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [eu-west-1a]
    volume: {type: gp3, size: 50Gi, encrypted: false}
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
    kubeletConfig:
      kubeReserved: {cpu: 80m, memory: 1Gi}
      cpuManagerPolicy: static
  - name: manual
    machineType: m6i.xlarge
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [eu-west-1a]
    volume: {type: gp3, size: 50Gi}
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
