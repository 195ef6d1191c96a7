image:
  # No image is published: build the Dockerfile and push it to a registry of yours.
  repository: gardener-extension-worker
  # A tag or a sha256: digest. Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

tls:
  # A Secret of the type kubernetes.io/tls in the release's namespace, for the host of the webhook's
  # URL. A renewed certificate is served without a restart.
  secretName: gardener-extension-admission-worker-tls

replicaCount: 2
resources:
  requests:
    cpu: 10m
    memory: 32Mi

logging:
  level: info
  format: json

# For providers in files: mount their folders, and name them with --provider-dir.
extraArgs: []
extraVolumes: []
extraVolumeMounts: []

# gardener-operator sets these.
gardener:
  runtimeCluster:
    priorityClassName: ""
