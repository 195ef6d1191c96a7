# A Worker on Hetzner Cloud, whose provider is defined by files:
#   gardener-worker render --provider-dir providers/hcloud -f manifests/examples/hcloud.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: shoot--demo--hcloud
---
apiVersion: v1
kind: Secret
metadata:
  name: cloudprovider
  namespace: shoot--demo--hcloud
stringData:
  hcloudToken: not-a-real-token
---
apiVersion: v1
kind: Secret
metadata:
  name: user-data
  namespace: shoot--demo--hcloud
stringData:
  script: |
    #!/bin/bash
    echo "join the cluster"
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata:
  name: shoot--demo--hcloud
spec:
  cloudProfile:
    apiVersion: core.gardener.cloud/v1beta1
    kind: CloudProfile
    metadata:
      name: hcloud
    spec:
      type: hcloud
      machineTypes:
        - name: cx33
          cpu: "4"
          gpu: "0"
          memory: 8Gi
      providerConfig:
        apiVersion: hcloud.provider.extensions.gardener.cloud/v1alpha1
        kind: CloudProfileConfig
        machineImages:
          - name: ubuntu
            versions:
              - version: 24.4.0
                imageName: ubuntu-24.04
              - version: "22.04"
  seed:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Seed
    metadata:
      name: hcloud
  shoot:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Shoot
    metadata:
      name: hcloud
      namespace: garden-demo
    spec:
      region: hel1
      kubernetes:
        version: 1.34.3
      provider:
        type: hcloud
    status:
      technicalID: shoot--demo--hcloud
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata:
  name: hcloud
  namespace: shoot--demo--hcloud
  annotations:
    gardener.cloud/operation: reconcile
spec:
  type: hcloud
  region: hel1
  secretRef:
    name: cloudprovider
    namespace: shoot--demo--hcloud
  infrastructureProviderStatus:
    apiVersion: hcloud.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureStatus
    sshFingerprint: "00:11:22:33:44:55:66:77:88:99:aa:bb:cc:dd:ee:ff"
  pools:
    - name: cpu
      machineType: cx33
      machineImage:
        name: ubuntu
        version: 24.4.0
      minimum: 2
      maximum: 4
      maxSurge: 1
      maxUnavailable: 0
      zones: [hel1-dc2]
      nodeTemplate:
        capacity:
          cpu: "4"
          gpu: "0"
          memory: 8Gi
      userDataSecretRef:
        name: user-data
        key: script
