image:
  # No image is published: build the Dockerfile and push it to a registry of yours.
  repository: gardener-extension-worker
  # A tag or a sha256: digest. Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The Worker types to serve. Empty means all that are built in or in fileProviders, so in a seed
# list only those that no Go extension serves.
providers: []

# Providers that are defined by files: for each, its files by path.
fileProviders: {}
#  mycloud:
#    provider.yaml: |
#      ...

mcm:
  # Who deploys machine-controller-manager: we (managed) or someone else (external). With auto, a
  # gardenlet that always does makes it external; otherwise each shoot's namespace decides.
  mode: auto
  # Images of the charts that we deploy, by name.
  images: {}

# An image vector as Go extensions take it. mcm.images wins over it.
imageVectorOverwrite: ""

controllers:
  worker:
    # How many passes run at once. Zero means the binary's default.
    concurrentSyncs: 0
  heartbeat:
    renewIntervalSeconds: 30
  ignoreOperationAnnotation: false

config:
  # The most requests a second to the seed, and how many may go at once all the same. Zero means no
  # limit, and a burst of one second's requests.
  clientConnection:
    qps: 0
    burst: 0

rollouts:
  # The CRD of RolloutPolicy. Without it, rolls can still be paused, and a bad one still stops.
  installCRD: true

storage:
  # Serve StorageClusters, and hold back what would destroy their bound volumes.
  enabled: false
  # Where a seed has several installations with storage, leave the CRD to one of them.
  installCRD: true
  # The image of each driver. None is published: for nfs, build hack/nfs-ganesha.
  images: {}

# Report what would change, and get no right to write.
observeOnly: false

logging:
  level: info
  format: json

# More arguments of `gardener-worker run`, and more of the container.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
# More rules for the ClusterRole, for a provider whose hooks or charts need them.
extraRules: []

replicaCount: 2
resources:
  requests:
    cpu: 20m
    memory: 64Mi
# Empty means gardener-system-900 under gardenlet, else none.
priorityClassName: ""
nodeSelector: {}
tolerations: []
podAnnotations: {}
podLabels: {}

# Opens Gardener's network policies to public and private networks, for hooks that call a cloud.
# Serving azure or openstack does so too.
cloudAccess: false

vpa:
  enabled: false
  updatePolicy:
    updateMode: Recreate

metrics:
  # Annotates the pods for the seed's Prometheus.
  enableScraping: true
  # A PrometheusRule, and a ConfigMap for Plutono or Grafana.
  alerts: false
  dashboard: false
  # Where those two go. Empty means garden under gardenlet, else the release's namespace.
  namespace: ""
  # More labels for them, by which a monitoring stack other than Gardener's finds them.
  labels: {}

# The ports for metrics and for probes. gardenlet replaces them on a host's network.
usablePorts: [8080, 8081]

# Set by gardenlet.
gardener: {}
