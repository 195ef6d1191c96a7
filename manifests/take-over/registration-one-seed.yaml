# Installs the extension on one seed, while the Go provider stays registered for Workers.
# For the garden cluster. Put the seed's name into the selector: see docs/tasks/take-over.md.
apiVersion: core.gardener.cloud/v1beta1
kind: ControllerRegistration
metadata:
  name: worker
  annotations:
    security.gardener.cloud/pod-security-enforce: restricted
spec:
  deployment:
    policy: AlwaysExceptNoShoots
    seedSelector:
      matchLabels:
        name.seed.gardener.cloud/my-seed: "true"
    deploymentRefs:
      - name: worker
