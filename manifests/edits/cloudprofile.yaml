# An edit of ../examples/cloudprofile.yaml. It publishes an image, and lets two versions expire.
#
#   gardener-worker forecast --from manifests/examples -f manifests/edits/cloudprofile.yaml --start 2027-03-01
apiVersion: core.gardener.cloud/v1beta1
kind: CloudProfile
metadata:
  name: aws
spec:
  type: aws
  kubernetes:
    versions:
    - {version: 1.35.1, classification: supported}
    - {version: 1.34.2, classification: deprecated, expirationDate: "2027-03-15T23:59:59Z"}
  machineImages:
  - name: gardenlinux
    updateStrategy: minor
    versions:
    - {version: 1877.8.0, classification: supported, architectures: [amd64]}
    - {version: 1877.7.0, classification: deprecated, architectures: [amd64, arm64], expirationDate: "2027-03-22T23:59:59Z"}
  machineTypes:
  - {name: m6i.large, cpu: "2", gpu: "0", memory: 8Gi}
  - {name: m6i.xlarge, cpu: "4", gpu: "0", memory: 16Gi}
  - {name: m7g.xlarge, cpu: "4", gpu: "0", memory: 16Gi, architecture: arm64}
  volumeTypes:
  - {name: gp3, class: standard, minSize: 20Gi}
  regions:
  - name: eu-west-1
    zones: [{name: eu-west-1a}, {name: eu-west-1b}, {name: eu-west-1c}]
