# A Shoot as its owner writes it. It lives in the garden cluster, so do not apply it to a seed.
#
#   sed s/m6i.large/m6i.xlarge/ manifests/examples/shoot.yaml |
#     gardener-worker plan --from manifests/examples/shoot.yaml -f -
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: aws
  namespace: garden-demo
spec:
  cloudProfile:
    name: aws
  credentialsBindingName: aws
  region: eu-west-1
  kubernetes:
    version: 1.34.2
  maintenance:
    timeWindow: {begin: 220000+0100, end: 230000+0100}
  networking:
    type: calico
    nodes: 10.250.0.0/16
  provider:
    type: aws
    workers:
    - name: cpu
      machine:
        type: m6i.large
        image:
          name: gardenlinux
          version: 1877.7.0
      minimum: 4
      maximum: 10
      maxSurge: 2
      maxUnavailable: 0
      zones: [eu-west-1a, eu-west-1b]
      volume:
        type: gp3
        size: 50Gi
    - name: storage
      machine:
        type: m7g.xlarge
        architecture: arm64
        image:
          name: gardenlinux
          version: 1877.7.0
      minimum: 1
      maximum: 2
      zones: [eu-west-1a]
      volume:
        type: gp3
        size: 50Gi
      dataVolumes:
      - {name: data, type: gp3, size: 500Gi}
