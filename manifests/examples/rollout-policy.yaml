# Paces the rolls of a whole seed. Every field is optional.
apiVersion: gardener-worker.extensions.gardener.cloud/v1alpha1
kind: RolloutPolicy
metadata:
  name: default
spec:
  maxRollingShoots: 2
  maxSurgePerAccount: 20
  maxDelay: 2h
  haltAfterFailedShoots: 2
