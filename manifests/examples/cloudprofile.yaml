# What the garden offers to shoot.yaml. Like that Shoot, it lives in the garden cluster.
#
#   gardener-worker check -f manifests/examples/shoot.yaml -f manifests/examples/cloudprofile.yaml
apiVersion: core.gardener.cloud/v1beta1
kind: CloudProfile
metadata:
  name: aws
spec:
  type: aws
  kubernetes:
    versions:
    - {version: 1.35.1, classification: supported}
    - {version: 1.34.2, classification: supported}
  machineImages:
  - name: gardenlinux
    updateStrategy: minor
    versions:
    - {version: 1877.7.0, classification: supported, architectures: [amd64, arm64]}
  machineTypes:
  - {name: m6i.large, cpu: "2", gpu: "0", memory: 8Gi}
  - {name: m6i.xlarge, cpu: "4", gpu: "0", memory: 16Gi}
  - {name: m7g.xlarge, cpu: "4", gpu: "0", memory: 16Gi, architecture: arm64}
  volumeTypes:
  - {name: gp3, class: standard, minSize: 20Gi}
  regions:
  - name: eu-west-1
    zones: [{name: eu-west-1a}, {name: eu-west-1b}, {name: eu-west-1c}]
