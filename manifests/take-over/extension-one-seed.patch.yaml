# A merge patch for manifests/extension.yaml, with the effect of registration-one-seed.yaml.
# Put the seed's name into the selector: see docs/tasks/take-over.md.
spec:
  resources: null
  deployment:
    extension:
      policy: AlwaysExceptNoShoots
      seedSelector:
        matchLabels:
          name.seed.gardener.cloud/my-seed: "true"
