apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata: {namespace: garden-test}
spec:
  cloudProfile: {name: aws}
  credentialsBindingName: aws
  region: eu-west-1
  kubernetes: {version: 1.34.2}
  networking: {type: calico, nodes: 10.250.0.0/16, pods: 100.96.0.0/11, services: 100.64.0.0/13}
  provider:
    type: aws
    workers:
      - name: a
        machine:
          type: m6i.large
          image: {name: gardenlinux, version: 1877.7.0}
        minimum: 1
        maximum: 4
        zones: [eu-west-1a]
        volume: {type: gp3, size: 50Gi}
