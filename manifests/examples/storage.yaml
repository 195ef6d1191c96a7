# NFS servers on the machines of the pool `cpu` in local.yaml. It needs `run --storage`: see docs/tasks/storage.md.
apiVersion: gardener-worker.extensions.gardener.cloud/v1alpha1
kind: StorageCluster
metadata:
  name: shared
  namespace: shoot--demo--local
spec:
  driver: nfs
  pool: cpu
  path: /var/lib/worker-storage/shared
  # No image is published: build hack/nfs-ganesha and push it to a registry of yours.
  image: registry.example.com/nfs-ganesha:4.3
  exports:
    - name: data
      capacity: 10Gi
