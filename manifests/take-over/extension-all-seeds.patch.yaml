# A merge patch for manifests/extension.yaml, with the effect of registration-all-seeds.yaml.
spec:
  resources: null
  deployment:
    extension:
      policy: AlwaysExceptNoShoots
