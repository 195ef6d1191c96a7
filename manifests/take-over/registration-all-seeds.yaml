# Installs the extension on every seed that has shoots, while the Go provider stays registered for
# Workers. It is also the first step of the way back. For the garden cluster: see docs/tasks/take-over.md.
apiVersion: core.gardener.cloud/v1beta1
kind: ControllerRegistration
metadata:
  name: worker
  annotations:
    security.gardener.cloud/pod-security-enforce: restricted
spec:
  deployment:
    policy: AlwaysExceptNoShoots
    deploymentRefs:
      - name: worker
