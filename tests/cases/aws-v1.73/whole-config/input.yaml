apiVersion: v1
kind: Namespace
metadata: {name: shoot--aws--birch}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--aws--birch}
stringData: {accessKeyID: placeholder, secretAccessKey: placeholder-secret}
---
apiVersion: v1
kind: Secret
metadata: {name: user-data, namespace: shoot--aws--birch}
stringData: {script: echo join}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--aws--birch}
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
    metadata: {name: birch, uid: dc6796f2-6e4f-4dfc-8c29-5bca8ec15e77}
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
      technicalID: shoot--aw--birch
      credentials:
        rotation:
          certificateAuthorities: {phase: Prepared, lastInitiationTime: '2026-03-04T05:06:07Z'}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: birch
  namespace: shoot--aws--birch
  annotations: {gardener.cloud/operation: reconcile}
spec:
  type: aws
  region: eu-west-1
  secretRef: {name: cloudprovider, namespace: shoot--aws--birch}
  infrastructureProviderStatus:
    apiVersion: aws.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    ec2: {keyName: shoot--aw--birch}
    iam:
      instanceProfiles:
      - {purpose: nodes, name: shoot--aw--birch-nodes}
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
  - name: values
    machineType: m6i.xlarge
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [eu-west-1a]
    volume: {type: gp3, size: 50Gi, encrypted: true}
    kubernetesVersion: 1.35.2
    nodeAgentSecretName: gardener-node-agent-values-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    dataVolumes:
    - {name: zeta, type: io1, size: 64Gi, encrypted: false}
    - {name: alpha, type: gp3, size: 128Gi}
    providerConfig:
      apiVersion: aws.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      volume: {iops: 4000, throughput: 200}
      dataVolumes:
      - {name: zeta, iops: 3200, snapshotID: snap-01}
      iamInstanceProfile: {arn: 'arn:aws:iam::111122223333:instance-profile/own'}
      instanceMetadataOptions: {httpTokens: optional, httpPutResponseHopLimit: 3}
      cpuOptions: {coreCount: 2, threadsPerCore: 1, amdSevSnp: enabled}
      capacityReservation: {capacityReservationPreference: capacity-reservations-only, capacityReservationId: cr-01}
      instanceMarketOptions: {marketType: capacity-block}
      placement: {groupId: pg-01, tenancy: dedicated, partitionNumber: 2}
      networkInterfaces:
      - {networkCardIndex: 0, type: efa, description: first}
      - networkCardIndexRange: {from: 1, to: 2}
        deviceIndex: 1
        type: efa-only
        subnetID: subnet-0f
      nodeTemplate:
        capacity: {example.com/fpga: '2', memory: 15Gi}
        virtualCapacity: {example.com/slots: '8'}
  - name: text
    machineType: m6i.xlarge
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [eu-west-1a]
    volume: {type: gp3, size: 50Gi, encrypted: true}
    kubernetesVersion: 1.33.5
    nodeAgentSecretName: gardener-node-agent-text-7c1e
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    dataVolumes:
    - {name: zeta, type: io1, size: 64Gi, encrypted: false}
    - {name: alpha, type: gp3, size: 128Gi}
    providerConfig:
      apiVersion: aws.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      volume: {iops: 4000, throughput: 200}
      dataVolumes:
      - {name: zeta, iops: 3200, snapshotID: snap-01}
      iamInstanceProfile: {arn: 'arn:aws:iam::111122223333:instance-profile/own'}
      instanceMetadataOptions: {httpTokens: optional, httpPutResponseHopLimit: 3}
      cpuOptions: {coreCount: 2, threadsPerCore: 1, amdSevSnp: enabled}
      capacityReservation: {capacityReservationPreference: capacity-reservations-only, capacityReservationId: cr-01}
      instanceMarketOptions: {marketType: capacity-block}
      placement: {groupId: pg-01, tenancy: dedicated, partitionNumber: 2}
      networkInterfaces:
      - {networkCardIndex: 0, type: efa, description: first}
      - networkCardIndexRange: {from: 1, to: 2}
        deviceIndex: 1
        type: efa-only
        subnetID: subnet-0f
      nodeTemplate:
        capacity: {example.com/fpga: '2', memory: 15Gi}
        virtualCapacity: {example.com/slots: '8'}
  - name: v1
    machineType: m6i.xlarge
    machineImage: {name: gardenlinux, version: 1877.4.0}
    zones: [eu-west-1a]
    volume: {type: gp3, size: 50Gi, encrypted: true}
    kubernetesVersion: 1.33.5
    userDataSecretRef: {name: user-data, key: script}
    minimum: 1
    maximum: 3
    maxSurge: 1
    maxUnavailable: 0
    nodeTemplate:
      capacity: {cpu: '4', gpu: '0', memory: 16Gi}
    dataVolumes:
    - {name: zeta, type: io1, size: 64Gi, encrypted: false}
    - {name: alpha, type: gp3, size: 128Gi}
    providerConfig:
      apiVersion: aws.provider.extensions.gardener.cloud/v1alpha1
      kind: WorkerConfig
      volume: {iops: 4000, throughput: 200}
      dataVolumes:
      - {name: zeta, iops: 3200, snapshotID: snap-01}
      iamInstanceProfile: {arn: 'arn:aws:iam::111122223333:instance-profile/own'}
      instanceMetadataOptions: {httpTokens: optional, httpPutResponseHopLimit: 3}
      cpuOptions: {coreCount: 2, threadsPerCore: 1, amdSevSnp: enabled}
      capacityReservation: {capacityReservationPreference: capacity-reservations-only, capacityReservationId: cr-01}
      instanceMarketOptions: {marketType: capacity-block}
      placement: {groupId: pg-01, tenancy: dedicated, partitionNumber: 2}
      networkInterfaces:
      - {networkCardIndex: 0, type: efa, description: first}
      - networkCardIndexRange: {from: 1, to: 2}
        deviceIndex: 1
        type: efa-only
        subnetID: subnet-0f
      nodeTemplate:
        capacity: {example.com/fpga: '2', memory: 15Gi}
        virtualCapacity: {example.com/slots: '8'}
