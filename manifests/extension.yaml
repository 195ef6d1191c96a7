# Generated from charts/gardener-extension-worker by `make manifests`.
# For gardener-operator. Set the chart, the image and the types: see docs/tasks/install.md.
---
apiVersion: operator.gardener.cloud/v1alpha1
kind: Extension
metadata:
  name: worker
  annotations:
    security.gardener.cloud/pod-security-enforce: restricted
spec:
  resources:
    - kind: Worker
      type: aws
      primary: true
  deployment:
    extension:
      policy: OnDemand
      injectGardenKubeconfig: true
      helm:
        ociRepository:
          ref: registry.example.com/charts/gardener-extension-worker:0.1.0
      values:
        image:
          repository: registry.example.com/gardener-extension-worker
        # The same types as under `resources`.
        providers: [aws]
        vpa:
          enabled: true
        metrics:
          alerts: true
          dashboard: true
