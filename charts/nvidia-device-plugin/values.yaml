image: nvcr.io/nvidia/k8s-device-plugin:v0.17.1

# The worker pools to run on. Empty runs it on every node.
pools: []
