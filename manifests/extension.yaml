# Generated from charts/gardener-extension-worker by `make manifests`.
# For gardener-operator. Set the charts, the image and the types: see docs/tasks/install.md.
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
    # The webhook needs a certificate: see docs/tasks/webhook.md. Remove this entry to do without it.
    admission:
      runtimeCluster:
        helm:
          ociRepository:
            ref: registry.example.com/charts/gardener-extension-admission-worker-runtime:0.1.0
      virtualCluster:
        helm:
          ociRepository:
            ref: registry.example.com/charts/gardener-extension-admission-worker-application:0.1.0
      values:
        image:
          repository: registry.example.com/gardener-extension-worker
        webhook:
          caBundle: ""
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
