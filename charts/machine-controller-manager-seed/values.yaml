# The controller sets these four for each shoot.
providerName: provider-local
replicas: 1
namespace:
  uid: ""
genericTokenKubeconfigSecretName: generic-token-kubeconfig

images:
  machine-controller-manager: europe-docker.pkg.dev/gardener-project/releases/gardener/machine-controller-manager:v0.62.1
  # machine-controller-manager-<providerName> overrides the sidecar's image.

podLabels: {}
podAnnotations: {}
priorityClassName: gardener-system-300

manager:
  port: 10258
  extraArgs: []
  resources:
    requests:
      cpu: 10m
      memory: 64Mi

# The provider's driver. Its delegate sets the image.
sidecar:
  image: ""
  # Empty runs the image's entrypoint.
  command: []
  port: 10259
  extraArgs: []
  env: []
  # A Secret whose key `token` the driver gets as a file. Set if the Worker's Secret has that key.
  workloadIdentitySecret: ""
  resources:
    requests:
      cpu: 10m
      memory: 64Mi

vpa:
  # Has no effect in a seed that lacks the VerticalPodAutoscaler CRD.
  enabled: true
  updateMode: Recreate
