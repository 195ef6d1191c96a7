# The profiles of the random edits, as an operator writes them. They offer all that Gardener judges by.
apiVersion: core.gardener.cloud/v1beta1
kind: CloudProfile
metadata: {name: varied}
spec:
  type: aws
  limits: {maxNodesTotal: 8}
  kubernetes:
    versions:
      - {version: 1.36.0, classification: preview}
      - {version: 1.35.1}
      - {version: 1.34.4, lifecycle: [{classification: supported, startTime: "2999-01-01T00:00:00Z"}]}
      - {version: 1.34.3}
      - {version: 1.34.2, classification: deprecated}
      - {version: 1.33.7, expirationDate: &past "2020-01-01T00:00:00Z"}
      - {version: 1.33.6}
      - {version: 1.33.5}
      - {version: 1.32.9}
  machineImages:
    - name: gardenlinux
      versions:
        - {version: 2150.0.0, classification: preview, kubeletVersionConstraint: ">= 1.34"}
        - {version: 1877.11.0, classification: deprecated, architectures: [amd64, arm64], inPlaceUpdates: {supported: true, minVersionForUpdate: 1877.9.0}}
        - {version: 1877.10.0, architectures: [arm64], inPlaceUpdates: &inPlace {supported: true, minVersionForUpdate: 1877.7.0}}
        - {version: 1877.9.0, cri: [{name: containerd, containerRuntimes: [{type: gvisor}]}], inPlaceUpdates: *inPlace}
        - {version: 1877.8.1, architectures: [amd64, arm64], inPlaceUpdates: *inPlace, lifecycle: [{classification: deprecated}, {classification: expired, startTime: *past}]}
        - {version: 1877.8.0, architectures: [amd64, arm64], inPlaceUpdates: *inPlace}
        - {version: 1877.7.0, architectures: [amd64, arm64], inPlaceUpdates: *inPlace}
        - {version: 1592.1.0, expirationDate: *past}
    - name: ubuntu
      versions: [{version: 24.4.0, kubeletVersionConstraint: "< 1.35"}]
  machineTypes:
    - {name: m6i.large, cpu: "2", gpu: "0", memory: 8Gi}
    - {name: m6i.xlarge, cpu: "4", gpu: "0", memory: 16Gi, storage: {class: standard, type: gp2, minSize: 60Gi}}
    - {name: m7g.large, cpu: "2", gpu: "0", memory: 8Gi, architecture: arm64}
    - {name: m4.large, cpu: "2", gpu: "0", memory: 8Gi, usable: false}
  volumeTypes:
    - {name: gp2, class: standard}
    - {name: gp3, class: standard, minSize: 20Gi}
    - {name: st1, class: standard, usable: false}
  regions:
    - name: eu-west-1
      zones:
        - {name: eu-west-1a}
        - {name: eu-west-1b, unavailableVolumeTypes: [gp2]}
        - {name: eu-west-1c, unavailableMachineTypes: [m6i.xlarge]}
---
apiVersion: core.gardener.cloud/v1beta1
kind: CloudProfile
metadata: {name: capable}
spec:
  type: aws
  machineCapabilities:
    - {name: architecture, values: [amd64, arm64]}
    - {name: boot, values: [uefi, bios]}
  kubernetes:
    versions: [{version: 1.35.1}, {version: 1.34.3}, {version: 1.34.2}, {version: 1.33.6}, {version: 1.33.5}]
  machineImages:
    - name: gardenlinux
      versions:
        - {version: 1877.9.0, capabilityFlavors: [{architecture: [amd64], boot: [uefi]}], inPlaceUpdates: &inPlace {supported: true, minVersionForUpdate: 1877.7.0}}
        - {version: 1877.8.0, capabilityFlavors: [{architecture: [amd64], boot: [bios]}, {architecture: [arm64]}], inPlaceUpdates: *inPlace}
        - {version: 1877.7.0, capabilityFlavors: [{architecture: [amd64]}], inPlaceUpdates: *inPlace}
    - name: ubuntu
      versions: [{version: 24.4.0, capabilityFlavors: [{architecture: [amd64]}]}]
  machineTypes:
    - {name: m6i.large, cpu: "2", gpu: "0", memory: 8Gi, capabilities: {architecture: [amd64]}}
    - {name: m6i.xlarge, cpu: "4", gpu: "0", memory: 16Gi, capabilities: {architecture: [amd64], boot: [bios]}}
    - {name: m7g.large, cpu: "2", gpu: "0", memory: 8Gi, capabilities: {architecture: [arm64]}}
  volumeTypes: [{name: gp2, class: standard}, {name: gp3, class: standard}]
  regions: [{name: eu-west-1, zones: [{name: eu-west-1a}, {name: eu-west-1b}, {name: eu-west-1c}]}]
---
apiVersion: core.gardener.cloud/v1beta1
kind: NamespacedCloudProfile
metadata: {name: own, namespace: garden-test}
spec:
  parent: {kind: CloudProfile, name: varied}
  limits: {maxNodesTotal: 10}
  kubernetes:
    versions: [{version: 1.33.7, expirationDate: "2999-01-01T00:00:00Z"}]
  machineImages:
    - name: gardenlinux
      versions:
        - {version: 1592.1.0, expirationDate: "2999-01-01T00:00:00Z"}
        - {version: 1877.99.0, architectures: [amd64], cri: [{name: containerd}]}
  machineTypes: [{name: x9.large, cpu: "2", gpu: "0", memory: 8Gi}]
  volumeTypes: [{name: io9, class: premium}]
