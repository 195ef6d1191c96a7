apiVersion: v1
kind: Namespace
metadata: {name: shoot--aws--hazel}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--aws--hazel}
stringData: {accessKeyID: placeholder, secretAccessKey: placeholder-secret}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--aws--hazel}
stringData: {script: echo join}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--aws--hazel}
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
    metadata: {name: hazel, uid: 04cd839f-d199-4553-86c0-ff4dbf13dd23}
    spec:
      region: eu-west-1
      kubernetes: {version: 1.35.2}
      networking:
        pods: 100.96.0.0/11
        ipFamilies: [IPv6]
      provider: {type: aws}
    status: {technicalID: shoot--aw--hazel}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: hazel
  namespace: shoot--aws--hazel
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: aws
  region: eu-west-1
  secretRef: {name: cloudprovider, namespace: shoot--aws--hazel}
  infrastructureProviderStatus:
    apiVersion: aws.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    ec2: {keyName: shoot--aw--hazel}
    iam:
      instanceProfiles:
      - {purpose: nodes, name: shoot--aw--hazel-nodes}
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
  - name: main
    machineType: m6i.xlarge
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [eu-west-1a]
    volume: {type: gp3, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-main-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
  - name: own
    machineType: m6i.xlarge
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [eu-west-1a]
    volume: {type: gp3, size: 50Gi}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-own-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    providerConfig:
      apiVersion: aws.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      instanceMetadataOptions: {httpTokens: required}
