# A merge patch for manifests/extension.yaml that leaves only the webhook. No seed gets a controller,
# and the Go extensions go on serving all Workers: see docs/tasks/webhook.md.
spec:
  resources: null
  deployment:
    extension: null
