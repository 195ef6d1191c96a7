# All IDs and credentials are made up, and no program here calls a cloud.
apiVersion: v1
kind: Namespace
metadata: {name: garden}
---
apiVersion: v1
kind: Namespace
metadata:
  name: garden-test
  labels: {gardener.cloud/role: project, project.gardener.cloud/name: test}
---
apiVersion: v1
kind: Secret
metadata: {name: aws, namespace: garden}
---
apiVersion: v1
kind: Secret
metadata: {name: aws, namespace: garden-test}
---
# The Go provider, with the kinds that it registers.
apiVersion: core.gardener.cloud/v1beta1
kind: ControllerRegistration
metadata: {name: provider-aws}
spec:
  resources:
    - {kind: BackupBucket, type: aws}
    - {kind: BackupEntry, type: aws}
    - {kind: Bastion, type: aws}
    - {kind: ControlPlane, type: aws}
    - {kind: DNSRecord, type: aws-route53}
    - {kind: Infrastructure, type: aws}
    - {kind: Worker, type: aws}
---
apiVersion: core.gardener.cloud/v1beta1
kind: ControllerRegistration
metadata: {name: others}
spec:
  resources:
    - {kind: ContainerRuntime, type: gvisor}
    - {kind: Network, type: calico}
    - {kind: OperatingSystemConfig, type: gardenlinux}
    - {kind: OperatingSystemConfig, type: ubuntu}
---
apiVersion: core.gardener.cloud/v1beta1
kind: Project
metadata: {name: test}
spec: {namespace: garden-test}
---
apiVersion: core.gardener.cloud/v1beta1
kind: CloudProfile
metadata: {name: aws}
spec:
  type: aws
  kubernetes:
    versions: [{version: 1.35.1}, {version: 1.34.3}, {version: 1.34.2}, {version: 1.33.6}, {version: 1.33.5}]
  machineImages:
    - name: gardenlinux
      versions:
        - &version
          version: 1877.9.0
          architectures: [amd64]
          cri: [{name: containerd}]
          inPlaceUpdates: {supported: true, minVersionForUpdate: 1877.7.0}
        - {<<: *version, version: 1877.8.0}
        - {<<: *version, version: 1877.7.0}
    - name: ubuntu
      versions:
        - {version: 24.4.0, architectures: [amd64], cri: [{name: containerd}]}
  machineTypes:
    - {name: m6i.large, cpu: "2", gpu: "0", memory: 8Gi, architecture: amd64}
    - {name: m6i.xlarge, cpu: "4", gpu: "0", memory: 16Gi, architecture: amd64}
    - {name: g5.xlarge, cpu: "4", gpu: "1", memory: 16Gi, architecture: amd64}
  volumeTypes:
    - {name: gp2, class: standard}
    - {name: gp3, class: standard}
  regions:
    - name: eu-west-1
      zones: [{name: eu-west-1a}, {name: eu-west-1b}, {name: eu-west-1c}]
  providerConfig:
    apiVersion: aws.provider.extensions.gardener.cloud/v1alpha1
    kind: CloudProfileConfig
    machineImages:
      - name: gardenlinux
        versions:
          - {version: 1877.7.0, regions: [{name: eu-west-1, ami: ami-0a000000000000007, architecture: amd64}]}
          - {version: 1877.8.0, regions: [{name: eu-west-1, ami: ami-0a000000000000008, architecture: amd64}]}
          - {version: 1877.9.0, regions: [{name: eu-west-1, ami: ami-0a000000000000009, architecture: amd64}]}
      - name: ubuntu
        versions:
          - {version: 24.4.0, regions: [{name: eu-west-1, ami: ami-0b000000000000001, architecture: amd64}]}
---
apiVersion: security.gardener.cloud/v1alpha1
kind: CredentialsBinding
metadata: {name: aws, namespace: garden-test}
provider: {type: aws}
credentialsRef: {apiVersion: v1, kind: Secret, name: aws, namespace: garden-test}
